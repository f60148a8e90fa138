/* tracer/jump/hand_over.h: the tracer takes over a hit that began in the target. */
#pragma once

#include <signal.h>

#include "base/common.h"

struct patch;
struct thread;

/*
 * For a thread that is stopped in the resident, with nothing more to do there. Puts it after its
 * call-out, and first runs what is left of the site's triggers if it has asked for that.
 */
void hand_over_finish(struct thread *thread, bool has_asked);

/* For a fault in a trampoline. Puts the thread in its own code; true if the fault is its own. */
bool hand_over_fault(struct thread *thread, struct patch *patch, const siginfo_t *info);

/* For a thread that sleeps in a displaced instruction. It goes on sleeping in its own code. */
void hand_over_stall(struct thread *thread, struct patch *patch);

/* For a fault or an endless loop in the resident, which only damage to the slab explains. */
void hand_over_crash(struct thread *thread);
