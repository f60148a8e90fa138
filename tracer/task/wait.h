/* tracer/task/wait.h: what wait() says of our threads, queued so that each gets its turn. */
#pragma once

#include "base/common.h"

struct thread;
struct tracer;

enum report_kind {
	STOP_DEATH,
	STOP_SIGNAL, /* it is about to be delivered; our traps come as SIGTRAP */
	STOP_SYSCALL,
	STOP_SECCOMP, /* see filter.h */
	STOP_INTERRUPT,
	STOP_CLONE, /* the thread has run clone or fork */
	STOP_VFORK,
	STOP_VFORK_DONE,
	STOP_EXEC,
	STOP_EXIT,
};

/* Of thread->report. */
enum report_kind report_kind(const struct thread *thread);

/* Marks the thread's report as handled, which leaves the thread in the caller's hands. */
void report_take(struct thread *thread);

/* Has the thread's last report handled, or handled again, in its turn. */
void report_queue(struct thread *thread);

/* Waits for a thread with a report. NULL if a signal came first, or a short poll found none. */
struct thread *wait_next(struct tracer *tracer);

/* Waits for the next report of one thread, queueing the others'. False if it dies instead. */
bool reports_await(struct thread *thread);

/* Waits until a thread that runs a few instructions has stopped. True if it sleeps instead. */
bool reports_await_or_sleep(struct thread *thread);

/* Queues one report of any thread, or none if the timer or another signal comes first. */
void reports_await_any(struct tracer *tracer);

/* Stops every other thread of the address space. Each goes on when its report is handled. */
void stop_other_threads(struct thread *thread);
