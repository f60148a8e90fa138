/* tracer/engine/jump/bail_out.h: the tracer takes over a hit that began in the target. */
#pragma once

#include <signal.h>

#include "base/common.h"

struct jump_engine;
struct patch;
struct thread;

/*
 * For a thread that is stopped in the agent, with nothing more to do there. Puts it after its
 * call-out, and first runs what is left of the site's triggers if it has asked for that.
 */
void bail_out_finish(struct thread *thread, bool has_asked);

/* For a fault in a trampoline. Puts the thread in its own code; true if the fault is its own. */
bool bail_out_fault(struct thread *thread, struct patch *patch, const siginfo_t *info);

/* For a thread that sleeps in a displaced instruction. It goes on sleeping in its own code. */
void bail_out_stall(struct thread *thread, struct patch *patch);

/* For a fault or an endless loop in the agent, which only damage to the thread buffer explains. */
void bail_out_crash(struct thread *thread);

/* Turns the patch's sites into traps for good. The reason is a static string. */
void bail_out_retire(struct jump_engine *engine, struct patch *patch, const char *reason);
