/* tracer/engine/trap/trap.h: a thread has run into one of our traps. */
#pragma once

#include <signal.h>

#include "base/common.h"

struct resumption;
struct site;
struct thread;

/* At a signal stop. If the signal is one of our traps: runs its triggers, and steps past it. */
bool trap_handle(struct thread *thread, const siginfo_t *info);

/* The site whose trap the thread would have just run, to judge by its pc; or NULL. */
struct site *trap_behind(struct thread *thread);

/* Whether a SIGTRAP, from whatever source, waits for this very thread. */
bool trap_signal_is_queued(const struct thread *thread);

/* At a PTRACE_INTERRUPT stop: whether the thread has run a trap whose signal is yet to come. */
bool trap_is_pending(struct thread *thread);

/*
 * Runs the site's triggers from one on, for a thread whose pc is on it. If the first has begun in
 * the target, `resumption` says where it goes on. False if the thread is to stay at the site.
 */
bool trap_run_triggers(struct thread *thread, struct site *site, size_t first,
		       const struct resumption *resumption);
