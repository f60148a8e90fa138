/* tracer/os/stop_cost.h: the CPU time that a thread spends in the kernel to stop and resume. */
#pragma once

#include "base/common.h"

struct stop_costs {
	uint64_t trap_ns, other_ns;
};

/* It takes some milliseconds. A cost that cannot be measured is 0. */
struct stop_costs stop_costs_measure(void);
