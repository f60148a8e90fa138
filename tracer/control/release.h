/* tracer/control/release.h: letting processes go, as they were found. */
#pragma once

struct process;
struct tracer;

/* Sets it on its way out. The event loop does the rest, through release_parked(). */
void release_process(struct process *process);

/* Lets go of those that are leaving and have come to rest. */
void release_parked(struct tracer *tracer);

/* Kills the commands and lets go of the rest. Returns when the tracer holds nothing. */
void release_all(struct tracer *tracer);
