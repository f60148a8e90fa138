/* tracer/engine/trap/trap.h: a thread has run into one of our traps. */
#pragma once

#include <signal.h>

#include "base/common.h"

struct resumption;
struct site;
struct thread;

/* At a signal stop. If the signal is one of our traps: runs its triggers, and steps past it. */
bool trap_handle(struct thread *thread, const siginfo_t *info);

/* The site whose trap the thread would have just run, going by its pc; or NULL. */
struct site *trap_behind(struct thread *thread);

/*
 * Runs the site's triggers from one on, for a thread whose pc is on it. If the first has begun in
 * the target, `resumption` says where it goes on. False if the thread is to stay at the site.
 */
bool trap_run_triggers(struct thread *thread, struct site *site, size_t first,
		       const struct resumption *resumption);
