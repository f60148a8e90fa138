/* tracer/run/search/unattached.h: the static probes of a process that is not attached. */
#pragma once

#include "base/arena.h"
#include "tracer/probe/probes.h"
#include "tracer/task/process.h"

struct tracer;

/* Just enough of a process for matching: no threads, and only the modules that have probes. */
struct unattached {
	struct process process;
	struct probe_space probe;
};

/* What is known of the files met so far. Zeroed at first. */
struct unattached_files {
	struct arena arena;
	struct map without_probes; /* by device, inode and path */
};

/* A process that has gone, or that is closed to us, has no modules. */
void unattached_init(struct unattached *unattached, struct tracer *tracer,
		     struct unattached_files *files, pid_t pid);
void unattached_deinit(struct unattached *unattached);
void unattached_files_deinit(struct unattached_files *files);

#define AUTO_UNATTACHED __attribute__((cleanup(unattached_deinit)))
