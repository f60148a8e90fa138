/* tracer/providers/syscall_blocked.h: noticing that a thread sleeps in a system call. */
#pragma once

#include "tracer/os/timers.h"

struct tasks;
struct thread;

/* Its owner embeds it, and sets the first two. */
struct block_watch {
	struct tasks *tasks;
	void (*on_blocked)(struct block_watch *watch, struct thread *thread);
	bool never_rests;
	struct alarm alarm; /* set if due_ns is not 0 */
};

/* The thread is entering a call. on_blocked() comes once at most, and not after the call's end. */
void block_watch_add(struct block_watch *watch, struct thread *thread);

/* For a run in which calls begin that only the call log tells of. */
void block_watch_keep_looking(struct block_watch *watch);

void block_watch_deinit(struct block_watch *watch);
