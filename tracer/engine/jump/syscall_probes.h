/* tracer/engine/jump/syscall_probes.h: firing the probes of system calls with no stop. */
#pragma once

#include "tracer/task/syscall/set.h"

struct hit;
struct jump_engine;
struct plan_call;
struct plan_program;
struct space;
struct syscall_request;
struct thread;
struct thread_buffer;

/* Of an address space. It starts zeroed. */
struct syscall_probes {
	const char *refusal; /* why its threads have to stop at every call for good */
	bool is_due;         /* the world is being stopped to end that */
	bool is_eager;       /* many calls are to be expected, so no hook waits until it is hot */
	unsigned tries;

	/* The calls since the last try: with no probes, with plain ones, and the rest. */
	uint64_t unprobed, plain, others;

	struct syscall_set in_agent;
};

/* While threads stop at every call, this finds out when they need not. */
void syscall_probes_note_entry(struct thread *thread, const struct syscall_request *request);

/* With the world stopped: before the agent is installed, while its arenas are open, and after. */
void syscall_probes_prepare(struct jump_engine *engine, struct thread *thread);
const struct plan_call *syscall_probes_publish(struct jump_engine *engine,
					       const struct plan_program *program);
void syscall_probes_begin(struct jump_engine *engine, const struct plan_call *plans);

/* Threads stop at every call again. None is running. */
void syscall_probes_end(struct jump_engine *engine);

/* For the hook before a call. */
bool syscall_probes_fire_inside(const struct space *space, long number);
void syscall_probes_before_call(struct thread *thread, const struct syscall_request *request);

/*
 * followed_call.c: the tracer goes on with a call that the agent has seen begin, if there is
 * one.
 */

/* Now and then. */
void syscall_probes_look_at_call(struct thread_buffer *buffer);

/* At any stop. */
void syscall_probes_take_over(struct thread *thread);

/* The tracer has seen a call end, and the rescue is not to run it again. */
void syscall_probes_note_exit(struct thread *thread);

/* At the hook before it, in the middle of its entry probe; and at the hook after it. */
void syscall_probes_finish_entry(struct hit *hit, const struct syscall_request *request);
void syscall_probes_finish_call(struct hit *hit);
