/*
 * tracer/task/filter.h: -x seccomp, under which a command stops only at the system calls that
 * matter. The kernel tells us of those by a filter stop, which comes where an entry stop would:
 *
 *	resumed freely:               filter stop -> exit stop
 *	resumed to stop at any call:  entry stop -> filter stop -> exit stop
 *
 * A filter cannot be removed, and children inherit it. With no tracer to tell, the kernel fails
 * those calls with ENOSYS. So a process that has ours is never detached; see run/release.c.
 */
#pragma once

#include "base/common.h"

struct __ptrace_syscall_info;
struct thread;
struct tasks;

/* Of one process. Its children start with a copy. */
struct filtering {
	bool is_on;
	bool bars_privilege; /* we had to set no_new_privs */
	bool has_own_filter; /* the program's own filter, which can refuse a call before we hear */
};

/* Once tasks->filtered is set, while the commands are held. One that refuses goes without. */
void filter_install(struct tasks *tasks);

/* Whether the thread can be resumed freely, and still be heard of at each call that matters. */
bool filter_suffices(const struct thread *thread);

/* Whether its filter makes the thread stop at this call. */
bool filter_stops_at(const struct thread *thread, long number);

/* True if the stop is the first that we hear of a call whose entry concerns us. */
bool filter_on_stop(struct thread *thread, const struct __ptrace_syscall_info *info);

/* When the targets have ended: whether some child of theirs still needs us. Says so. */
bool filter_prolongs_run(struct tasks *tasks);
