/* tracer/probe/virtual_time.h: vtimestamp, a thread's CPU time less what tracing has cost it. */
#pragma once

#include "base/common.h"

struct thread;

/* Those of a thread's stops whose cost has been added up. It starts zeroed. */
struct stops_paid {
	uint64_t stop_count, trap_count;
	bool was_read; /* at the last of them */
};

/* Adds the cost of the thread's latest stops to its struct virtual_clock. */
void virtual_time_pay_stops(struct thread *thread);

/* For a stopped thread. Never 0, and greater at each stop than at the one before. */
uint64_t virtual_time_ns(struct thread *thread);

/* The CPU time that it takes a thread to read its own CPU clock. */
uint64_t virtual_time_reading_ns(void);
