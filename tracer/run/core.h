/* tracer/run/core.h: the whole tracer, which is one struct for each layer. Only run/ sees it. */
#pragma once

#include <sys/resource.h>

#include "tracer/probe/probes.h"
#include "tracer/run/attach.h"
#include "tracer/run/tracer.h"

struct tracer {
	const struct options *options;
	const struct log *log;
	struct notices notices;

	struct tasks tasks;
	struct spaces spaces;
	struct probes probes;
	struct engines *engines;
	bool is_dispatching;   /* a wait event is being handled */
	struct search *search; /* NULL unless it looks for processes */

	struct rlimit file_limit; /* as it was given, which is how commands get it */
	volatile sig_atomic_t suspend_requested;
	struct {
		pid_t pid;
		uint64_t pc;
	} awaited; /* where a command is to be held next; see startup.c */
	struct {
		bool has_ended;
		int status;
	} first_command;
	uint64_t vfork_wait_ends_ns; /* see attach.c */
};

static inline struct tracer *tracer_of(const struct tasks *tasks)
{
	return CONTAINER_OF(tasks, struct tracer, tasks);
}

/* layers.c: sets up each layer, and joins its callbacks to those above it. */
struct error *layers_init(struct tracer *tracer);
void layers_deinit(struct tracer *tracer);

/* What tracer_attach() does, with a choice of when the process is stopped. */
struct error *tracer_take_target(struct tracer *tracer, pid_t pid, enum attach_time time);
