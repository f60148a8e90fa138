/* tracer/engine/trap/trap.h: a thread has run into one of our traps. */
#pragma once

#include <signal.h>

#include "base/common.h"

struct site;
struct thread;

/* At a signal stop. If the signal is one of our traps: runs its triggers, and steps past it. */
bool trap_handle(struct thread *thread, const siginfo_t *info);

/* The site whose trap the thread would have just run, going by its pc; or NULL. */
struct site *trap_behind(struct thread *thread);
