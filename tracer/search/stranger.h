/* tracer/search/stranger.h: the static probes of a process that the tracer does not hold. */
#pragma once

#include "base/arena.h"
#include "tracer/control/process.h"
#include "tracer/space/space.h"

/* Just enough of a process for matching: no threads, and only the modules that have probes. */
struct stranger {
	struct process process;
	struct space space;
};

/* What is known of the files met so far. Zeroed at first. */
struct stranger_files {
	struct arena arena;
	struct map without_probes; /* by device, inode and path */
};

/* A process that has gone, or that is closed to us, has no modules. */
void stranger_init(struct stranger *stranger, struct tracer *tracer, struct stranger_files *files,
		   pid_t pid);
void stranger_deinit(struct stranger *stranger);
void stranger_files_deinit(struct stranger_files *files);

#define AUTO_STRANGER __attribute__((cleanup(stranger_deinit)))
