/* tracer/os/scheduling.h: whether a thread was using a CPU, or only waiting for one. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct scheduler_times {
	uint64_t cpu_ns, waited_ns; /* on a CPU, and waiting for one */
	uint64_t turns;             /* how often it got one */
};

/* The scheduler's statistics of a thread at one moment, counted from the thread's start. */
struct scheduling {
	bool is_asleep;
	bool is_runnable; /* it is on a CPU or waits for one; /proc does not say which */
	uint64_t preemptions;

	/* These are not read for a thread that sleeps. */
	struct scheduler_times times;
	uint64_t page_faults;
	uint64_t tracer_waited_ns;
};

/* An attempt at a sample: a moment at which the tracer meant to see what a thread was doing. */
struct look {
	uint64_t due_ns;              /* on the monotonic clock */
	bool is_punctual;             /* the tracer did not have to wait for a CPU itself */
	uint64_t earlier_preemptions; /* of the thread, at the look before */
	struct scheduling seen;
};

struct scheduling scheduling_read(pid_t tid);

/* Whether a thread had a CPU at the look. It was interrupted then, and has just stopped. */
bool scheduling_had_cpu(const struct look *look, const struct scheduling *stop);
