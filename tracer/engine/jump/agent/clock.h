/* tracer/engine/jump/agent/clock.h: a thread's own state of the time. clock.c explains it. */
#pragma once

#include "base/common.h"

/* A rate is nanoseconds for each tick, with this many bits after the point. */
enum { CLOCK_RATE_BITS = 32 };

struct clock_reading {
	uint64_t ticks, ns;
};

/* It starts zeroed. */
struct agent_clock {
	uint64_t now_ns; /* the last timestamp that was given */

	struct clock_reading start; /* of the lease */
	uint64_t lease_ticks;       /* 0 if there is none */
	uint64_t lease_rate;        /* likewise */

	struct clock_reading mark; /* where the interval began that is being measured */
	uint64_t last_rate;        /* of the one before */
	uint64_t quickest_ticks;   /* that a reading of the clock has taken */
	enum { COUNTER_UNTRIED, COUNTER_ALLOWED, COUNTER_FORBIDDEN } counter;
};
