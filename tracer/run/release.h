/* tracer/run/release.h: letting processes go, as they were found. */
#pragma once

struct process;
struct tracer;

/* Makes a held process that has no traps an unattached one again, if it can. */
void release_for_now(struct process *process);

/* Lets go of those that are leaving, and whose threads are all held. */
void release_stopped(struct tracer *tracer);

/* Kills the commands and lets go of the rest. Returns when the tracer holds nothing. */
void release_all(struct tracer *tracer);
