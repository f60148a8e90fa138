/*
 * tracer/task/tasks.h: all the threads and processes that the tracer holds.
 *
 * This layer knows what each thread is doing, and keeps its signals and system calls as they would
 * be untraced. It knows nothing of files or probes, and of patches only the form in which the
 * rescue gets them. What it must ask of the layers above, it asks through struct vm_operations;
 * what it has to tell, it tells through struct task_callbacks.
 */
#pragma once

#include <signal.h>

#include "base/map.h"
#include "base/notice.h"
#include "base/vector.h"
#include "tracer/os/death_signal.h"
#include "tracer/os/timers.h"
#include "tracer/task/journal.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/syscall/set.h"
#include "tracer/task/wait.h"

struct error;
struct options;
struct process;
struct tasks;

struct task_callbacks {
	size_t (*thread_size)(void); /* a struct thread, then zeroed room for the layers above */
	void (*observe)(struct tasks *tasks, const struct occurrence *occurrence);

	/* At STOP_EXIT, which does not wait its turn. The thread may belong to no process yet. */
	void (*on_exit_stop)(struct thread *thread);
	void (*on_destroy)(struct thread *thread);
};

struct tasks {
	const struct task_callbacks *callbacks;
	const struct options *options;
	struct notices *notices;

	VECTOR(struct process *) processes;
	struct map threads; /* by thread ID */
	struct wait_queue queue;
	struct timers timers;
	struct journal journal;
	struct death_signal death_signal; /* see thread_hold_delivery() */

	bool traces_syscalls; /* threads stop at every system call */
	struct syscall_set
		filtered; /* or only at these, in a process that has our filter or hooks */

	/* No probe needs a trap, so stops at system calls can replace all hooks. */
	bool needs_no_traps;

	bool is_tracing;       /* from before BEGIN until after END */
	bool open_ended;       /* more processes may come, so the run outlasts those it has */
	bool leaving;          /* every process is to be let go, newborn ones too */
	struct error *failure; /* ends the run */
	volatile sig_atomic_t stop_requested;
};

/* Once the processes are gone: destroys any threads that never had one. */
void tasks_forget_threads(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

struct process *tasks_find_process(const struct tasks *tasks, pid_t pid);

/* With -x follow, and in a search: a server's workers are what the user means by the server. */
bool tasks_follow_children(const struct tasks *tasks);

/* Takes over an error that ends the run. Only the first is kept. */
void tasks_fail(struct tasks *tasks, struct error *error);

/* Tells the layers above of something that has happened to occurrence.thread. */
void tasks_announce(struct occurrence occurrence);
