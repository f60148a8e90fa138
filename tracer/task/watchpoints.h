/*
 * tracer/task/watchpoints.h: the hardware watchpoints of one thread. watches.h decides what they
 * are on. Except where noted, the thread must be stopped.
 */
#pragma once

#include "tracer/os/watchpoint.h"

struct error;
struct thread;

struct watchpoint_list {
	struct watchpoint items[MOST_WATCHPOINTS];
	size_t count;
};

/* Bit N of each mask stands for item N of the list. */
struct thread_watchpoints {
	struct watchpoint_list list;
	unsigned hits;  /* that have yet to be reported */
	bool were_used; /* so a SIGTRAP may be from one */

	bool are_events; /* see os/watchpoint.h */
	struct {
		int fd;
		uint64_t hit_count;
	} events[MOST_WATCHPOINTS];

	/* See watch_step.c. */
	unsigned armed_in_step;
	bool kernel_awaits_step;
};

/* The mask of those that are armed, from the undo log. */
unsigned watchpoints_armed(const struct thread *thread);

/* Makes these the thread's, all armed. It costs nothing if they are so already. */
struct error *watchpoints_assign(struct thread *thread, const struct watchpoint_list *list);

/* Lifts all but those of the mask, until they are next assigned. */
void watchpoints_keep_only(struct thread *thread, unsigned mask);

/* For a thread that has died or run exec, and so has lost them. It need not be stopped. */
void watchpoints_forget(struct thread *thread);

/* Brings `hits` up to date. Any ptrace-stop will do. */
void watchpoints_collect_hits(struct thread *thread);

bool watchpoints_have_raised(const struct thread *thread, const siginfo_t *info);

/* At a signal stop. True if it is a watchpoint's; the thread is then just past the access. */
bool watchpoints_take_signal(struct thread *thread, const siginfo_t *info);

/* watch_step.c: for a CPU that traps before the access. */
void watchpoints_step_past(struct thread *thread, const siginfo_t *info);
void watchpoints_before_step(struct thread *thread);
