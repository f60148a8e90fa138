/* tracer/jump/slab.h: the memory that each thread of a target shares with the tracer. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "tracer/jump/resident/shared.h"

struct engine;
struct thread;

#define SLAB_FILE_NAME "udtrace"

/* The most that one clause may need of temporaries, of key and of record. */
enum { SLAB_WORKING_SIZE = 32 << 10 };

struct slab {
	struct engine *engine;
	struct thread *thread; /* NULL if it is free */
	uint8_t *bytes;
	uint64_t address; /* in the target */

	struct shared_slab *shared;
	uint8_t *ring;
	struct area areas[AREA_COUNT];
	uint64_t records_taken;

	bool is_abandoned; /* never to be given again */
	bool is_wrecked;   /* its stack no longer shows that the thread is in the resident */
	bool is_muted;
	uint64_t signal_mask; /* only the watched signals are sure to be right */
	uint64_t hits_at_hand_over;
};

struct range_list {
	VECTOR_FIELDS(struct range);
};

/* Zeroed, it is closed. */
struct slabs {
	VECTOR_FIELDS(struct slab *);
	ino_t inode; /* of the file that holds them; 0 if there is none */
	int fd;
	size_t slab_size, area_sizes[AREA_COUNT];
	size_t most; /* that the file has room for */

	struct commons *commons;
	struct bell *bell;
	uint64_t commons_address, last_page_address;
};

/* These two give the reason if they fail. All threads are parked for the first. */
const char *slabs_open(struct engine *engine, struct thread *borrowed);
const char *slab_give(struct engine *engine, struct thread *thread);

/* Takes in all that it holds, and moves the thread's variables back to the tracer. */
void slab_take_back(struct thread *thread);

/* The same for a thread that goes on without us, and keeps a slab whose lifeline is cut. */
void slab_abandon(struct thread *thread);

/* In the tracer alone. No thread has a slab any more. */
void slabs_close(struct engine *engine);

/* Appends where they are in the target. */
void slabs_list_memory(const struct slabs *slabs, struct range_list *out);

/* Whether they are large enough for the variables that the program has by now. */
bool slabs_hold_variables(const struct engine *engine);

/* Brings the mirror of the global variables up to date. */
void slabs_mirror_globals(struct engine *engine);

/* Tells the thread what has changed in the tracer. */
void slab_refresh(struct slab *slab);

/* Makes the table of deltas empty and ready. */
void slab_clear_deltas(struct slab *slab);

/* Whether the stack pointer is the resident's. */
bool slab_has_stack(const struct slab *slab, uint64_t sp);
