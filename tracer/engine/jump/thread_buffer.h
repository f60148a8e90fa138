/* tracer/engine/jump/thread_buffer.h: the memory that a thread shares with the tracer. */
#pragma once

#include "base/vector.h"
#include "tracer/engine/jump/agent/shared.h"

struct jump_engine;
struct thread;

/* The most that one clause may need of temporaries, of key and of record. */
enum { THREAD_BUFFER_WORKING_SIZE = 32 << 10 };

struct thread_buffer {
	struct jump_engine *engine;
	struct thread *thread; /* NULL if it is free */
	uint8_t *bytes;
	uint64_t address; /* in the target */

	struct shared_thread_buffer *shared;
	uint8_t *ring;
	struct area areas[AREA_COUNT];
	uint64_t records_taken;

	bool is_abandoned; /* never to be given again */
	bool is_wrecked;   /* its stack no longer shows that the thread is in the agent */
	bool is_muted;
	uint64_t signal_mask; /* only the watched signals are sure to be right */
	uint64_t hits_at_bail_out;
};

/* Zeroed, it is closed. */
struct thread_buffers {
	VECTOR_FIELDS(struct thread_buffer *);
	int fd; /* of the file that holds them */
	size_t buffer_size, area_sizes[AREA_COUNT];
	size_t most; /* that the file has room for */

	struct space_page *space_page; /* NULL while it is closed */
	struct doorbell *doorbell;
	uint64_t space_page_address, last_page_address;
};

/* These two give the reason if they fail. The first needs the world stopped. */
const char *thread_buffers_open(struct jump_engine *engine, struct thread *caller);
const char *thread_buffer_give(struct jump_engine *engine, struct thread *thread);

/* Takes in the buffer's records and deltas, and moves the thread's variables back to the tracer. */
void thread_buffer_take_back(struct thread *thread);

/* The same for a thread that goes on without us. It keeps the buffer, and takes us for dead. */
void thread_buffer_abandon(struct thread *thread);

/* Frees the tracer's side of them. No thread has a thread buffer any more. */
void thread_buffers_close(struct jump_engine *engine);

/* Whether they are large enough for the variables that the program has by now. */
bool thread_buffers_hold_variables(const struct jump_engine *engine);

/* Brings the mirror of the global variables up to date. */
void thread_buffers_mirror_globals(struct jump_engine *engine);

/* Tells the thread what has changed in the tracer. */
void thread_buffer_refresh(struct thread_buffer *buffer);

/* Makes the table of deltas empty and ready. */
void thread_buffer_clear_deltas(struct thread_buffer *buffer);

/* Whether the stack pointer is the agent's. */
bool thread_buffer_has_stack(const struct thread_buffer *buffer, uint64_t sp);
