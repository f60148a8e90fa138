/* tracer/engine/jump/thread_buffer.h: the memory that a thread shares with the tracer. */
#pragma once

#include "base/vector.h"
#include "tracer/engine/jump/agent/shared.h"
#include "tracer/engine/jump/stack_rows.h"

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
	struct hit_state *hit_state;
	struct area areas[AREA_COUNT];
	uint64_t records_taken;
	uint64_t seen_call, seen_call_ns; /* see syscall_probes_look_at_call() */

	bool is_abandoned; /* never to be given again */
	bool is_wrecked;   /* its stack no longer shows that the thread is in the agent */
	bool is_muted;
	uint64_t signal_mask; /* only the watched signals are sure to be right */
	uint64_t hits_at_bail_out;
	uint64_t hits_at_vain_miss, vain_misses; /* see stack_misses.c */
};

/* Zeroed, it is closed. */
struct thread_buffers {
	VECTOR_FIELDS(struct thread_buffer *);
	int fd; /* of the file that holds them */
	size_t buffer_size, area_sizes[AREA_COUNT];
	size_t most; /* that the file has room for */

	struct space_page *space_page; /* NULL while it is closed */
	struct stack_rows stack_rows;
	struct doorbell *doorbell;
	uint32_t records_collected; /* its record_count, when that was last done */
	uint64_t space_page_address, last_page_address;
	uint64_t unused_address; /* from here to the last page lie buffers yet to be added */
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

/* Tells the thread what has changed in the tracer. */
void thread_buffer_refresh(struct thread_buffer *buffer);

/* Makes the table of deltas empty and ready. */
void thread_buffer_clear_deltas(struct thread_buffer *buffer);

/* Lets it hold more, if it is empty. The thread waits for that. */
void thread_buffer_enlarge_deltas(struct thread_buffer *buffer);

/* Whether the stack pointer is the agent's. */
bool thread_buffer_has_stack(const struct thread_buffer *buffer, uint64_t sp);
