/*
 * tracer/task/world.h: stopping the world, which is every thread of a process or of a VM.
 *
 * It is always done the same way. Each thread that is short of a goal is interrupted, and then
 * waited for. One that is blocked counts as being there, since it stops before it runs any code.
 */
#pragma once

#include "base/common.h"

struct process;
struct thread;
struct vm;

/* Each is harder to reach than the one before. */
enum world_goal {
	WORLD_IN_KERNEL, /* stopped, or in a system call whose exit will stop it */
	WORLD_STOPPED,   /* at whichever stop comes first; it goes on when it has its turn */
	WORLD_HELD,      /* at an interrupt stop, with all earlier stops handled */
};

void world_interrupt(struct process *process, enum world_goal goal);
bool world_has_reached(const struct process *process, enum world_goal goal);

/* Whether a thread that has been interrupted is yet to be held. */
bool world_awaits_interrupt_stop(const struct process *process);

/* When to look whether a thread that is interrupted now, and has not stopped by then, is stuck. */
uint64_t world_deadline_ns(void);

/* A thread that we have yet to seize takes the first one's ID by exec, and no event tells of it. */
void world_forget_replaced_first_thread(const struct process *process);

/* During a hold: marks the threads that hang in the kernel, perhaps for one that is held. */
void world_excuse_stuck_threads(struct process *process);

/*
 * Interrupts and waits, and queues the wait events. Only handling those gets a thread to
 * WORLD_HELD, so that goal is waited for by running the event loop; see process_hold().
 */
void world_stop(const struct vm *vm, enum world_goal goal);

/* For the handler of a thread's stop: WORLD_STOPPED for the rest of its VM. */
void stop_other_threads(struct thread *thread);

/* That and wait_begin_exclusive(): only this thread runs until its next wait event. */
void run_exclusively(struct thread *thread);
