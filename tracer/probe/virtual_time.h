/* tracer/probe/virtual_time.h: vtimestamp, a thread's CPU time less what tracing has cost it. */
#pragma once

#include "base/common.h"

struct thread;

/* A thread's clock as of its last reading. It starts zeroed. */
struct virtual_clock {
	uint64_t virtual_ns, cpu_ns;
	uint64_t stop_count, trap_count;
};

/* For a stopped thread. Never 0, and greater at each stop than at the one before. */
uint64_t virtual_time_ns(struct thread *thread);
