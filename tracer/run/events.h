/* tracer/run/events.h: the turn of the event loop. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct process;
struct tracer;

/* Waits for one report and handles it, unless a signal comes first. */
void events_step(struct tracer *tracer);

/* Handles reports, with no alarms, until a condition holds. It gives up on threads that hang. */
void events_run_until(struct tracer *tracer, bool (*is_done)(struct tracer *, pid_t), pid_t pid);

/* Until the process is parked. NULL if it ends or is let go instead, or a stop is requested. */
struct process *events_await_stopped(struct tracer *tracer, pid_t pid);
