/* cmd/run.h: one run, from targets and scripts to an exit status. A process can make many. */
#pragma once

#include "cmd/console.h"
#include "cmd/invocation.h"
#include "dlang/options.h"
#include "tracer/run/tracer.h"

struct run {
	const struct invocation *invocation;
	struct console *console;
	struct options options;
	struct arena arena;
	VECTOR(struct source *) texts; /* of the invocation's scripts */
	struct tracer *tracer;
	pid_t target;
	VECTOR(struct named_constant) register_constants;
	struct program *program;
	struct session *session;
	int status; /* if all goes well */
};

/* What a run is for. It is called with the targets held and the scripts parsed. */
typedef struct error *run_job(struct run *run, void *context);

/* Sets a run up, does the job, and lets go. Reports any error and returns the exit status. */
int run_perform(const struct invocation *invocation, struct console *console, run_job *job,
		void *context);

/* The usual jobs, which need no context. */
struct error *run_trace(struct run *run, void *context);
struct error *run_list(struct run *run, void *context);
