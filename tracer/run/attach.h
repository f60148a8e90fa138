/* tracer/run/attach.h: taking hold of a process that is already running. */
#pragma once

#include "tracer/task/process.h"

struct error;
struct tracer;

enum attach_time {
	ATTACH_NOW,        /* every thread is seized and left held */
	ATTACH_WHEN_READY, /* as a rule it is only enlisted, and runs until attach_enlisted() */
};

/*
 * Takes on a process, and its descendants if those are followed. Other wait events are handled
 * meanwhile, so call this and the next two between events, never from one.
 */
struct error *attach_process(struct tracer *tracer, pid_t pid, enum process_role role,
			     enum attach_time time);

/* Seizes and stops every unattached process. It fails only for one that was given with -p. */
struct error *attach_enlisted(struct tracer *tracer);

/* Stops an unattached process for the time of a job. On failure the process is no longer ours. */
struct error *attach_briefly(struct process *process, void (*job)(struct process *process));

/* Of the processes given with -p, for a follow option that was set after they were attached. */
void attach_descendants(struct tracer *tracer);
