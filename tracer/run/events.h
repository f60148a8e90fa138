/* tracer/run/events.h: one turn of the event loop, and loops that wait for a condition. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct process;
struct tracer;

/* Waits for one wait event and handles it. It returns early if a signal or an alarm comes first. */
void events_step(struct tracer *tracer);

/* Before a firing: engines_take_globals(), with whatever wait events that needs handled. */
void events_take_globals(struct tracer *tracer);

/*
 * Handles wait events, and rings no alarms, until a condition holds. Threads that take long to stop
 * are marked as stuck, so that the condition need not wait for them.
 */
void events_run_until(struct tracer *tracer, bool (*is_done)(struct tracer *, pid_t), pid_t pid);

/* Handles wait events, and rings no alarms, for so long. */
void events_run_for(struct tracer *tracer, uint64_t length_ns);

/*
 * Runs the loop until all threads of the process are held. NULL if the process ends or is let go
 * instead, or the user interrupts.
 */
struct process *events_await_stopped(struct tracer *tracer, pid_t pid);

/* Runs the loop until each interrupted thread is held. The others run on. NULL as above. */
struct process *events_await_interrupted(struct tracer *tracer, pid_t pid);
