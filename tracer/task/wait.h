/*
 * tracer/task/wait.h: wait events, which are what waitid() tells of our threads. They are queued
 * so that each thread gets its turn.
 */
#pragma once

#include <sys/types.h>

#include "base/vector.h"

struct tasks;
struct thread;

/* Zeroed, it is empty. */
struct wait_queue {
	VECTOR(pid_t) tids; /* of the threads that are QUEUED, oldest first from `next` on */
	size_t next;
	size_t turns_since_sweep;

	/* See wait_begin_exclusive(). It is NULL most of the time. */
	struct thread *exclusive_thread;

	/* Whether to stay awake for an event that comes soon. */
	bool never_polls;
	bool expects_stop; /* a thread on another CPU has just been interrupted */
	unsigned sleeps_until_poll, sleeps_between_polls;
	uint64_t polled_ns; /* spent so far by a poll that an alarm has interrupted */
};

/* Waits for a thread whose turn it is. NULL if a signal came first, or a short poll found none. */
struct thread *wait_next(struct tasks *tasks);

/* Has the thread's latest event handled, or handled again, in its turn. */
void wait_enqueue(struct thread *thread);

/* At a signal stop: the signal is now gone, even if the tracer dies. */
void wait_cancel_signal(struct thread *thread);

/* Whether to stop waiting for a thread. It is asked whenever the timer interrupts the wait. */
typedef bool wait_patience(struct thread *thread, void *context);

/*
 * Waits for the next event of one thread, and queues those of the others. False if `gives_up`,
 * which may be NULL, ends the wait first.
 */
bool wait_for_thread(struct thread *thread, wait_patience *gives_up, void *context);

/* The same with no limit. True if the thread is then QUEUED at a stop, and so has not died. */
bool wait_for_stop(struct thread *thread);

/* For a thread that runs only a few instructions. True if it falls asleep before it stops. */
bool wait_for_stop_or_sleep(struct thread *thread);

/* No other thread has its turn until this one's next event has been handled. */
void wait_begin_exclusive(struct thread *thread);
void wait_end_exclusive(struct tasks *tasks);
