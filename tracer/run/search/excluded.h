/* tracer/run/search/excluded.h: the processes that a search must leave alone. */
#pragma once

#include "tracer/os/procfs.h"

struct tracer;

/* The processes that the tracer's output reaches. It starts zeroed, and is filled when needed. */
struct readers {
	bool known;
	struct pid_list pids;
};

/* Whether the tracer might wait for this process, which once traced would wait for the tracer. */
bool process_is_excluded(const struct tracer *tracer, struct readers *readers, pid_t pid);
