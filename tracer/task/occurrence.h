/* tracer/task/occurrence.h: something that has happened to a thread, for the layers above. */
#pragma once

#include <signal.h>

#include "base/common.h"

struct syscall_request;
struct thread;
struct watch_hit;

enum occurrence_kind {
	OCCURRENCE_RUN_BEGINS, /* after BEGIN; there is no thread */
	OCCURRENCE_RUN_ENDS,   /* after END; likewise */
	OCCURRENCE_STOP,       /* of any kind, before the tracer acts on it */
	OCCURRENCE_BIRTH,      /* the thread has made another, perhaps in a new process */
	OCCURRENCE_START,      /* a newborn thread is about to run */
	OCCURRENCE_EXEC,       /* a new program is about to run */
	OCCURRENCE_THREAD_EXIT,
	OCCURRENCE_PROCESS_EXIT,   /* the thread is its last, and is gone already */
	OCCURRENCE_SIGNAL,         /* one is about to be delivered, whatever will come of it */
	OCCURRENCE_HANDLER,        /* a signal handler is about to run; the pc is on it */
	OCCURRENCE_HANDLER_RETURN, /* the thread is back where the signal found it */
	OCCURRENCE_SIGNAL_MASK,    /* its mask has been read, and may have changed */
	OCCURRENCE_SYSCALL_ENTRY,
	OCCURRENCE_SYSCALL_EXIT,
	OCCURRENCE_WATCH,          /* it has touched watched bytes */
	OCCURRENCE_INTERRUPT_STOP, /* see thread_interrupt() */
};

/* Something that has happened in a traced process. */
struct occurrence {
	enum occurrence_kind kind;
	struct thread *thread;
	struct thread *child;
	int wait_status;
	const siginfo_t *signal;
	const struct syscall_request *syscall; /* needs tasks->traces_syscalls */
	int64_t result;
	uint64_t interrupted_pc; /* where a handler is to return to */
	uint64_t signal_mask;
	const struct watch_hit *watch_hit;
};
