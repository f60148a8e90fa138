/* tracer/control/events.h: the turn of the event loop. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct process;
struct tracer;

/* Waits for one report and handles it, unless a signal comes first. */
void events_step(struct tracer *tracer);

/* Handles reports until the process is parked. NULL if it ends or is let go instead. */
struct process *events_await_parked(struct tracer *tracer, pid_t pid);
