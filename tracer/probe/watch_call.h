/* tracer/probe/watch_call.h: watch() and unwatch(), for memory that a clause has found. */
#pragma once

#include "base/common.h"

struct firing;

/* For struct firing_operations. A failure is explained in a notice. */
bool watch_call_begin(struct firing *firing, uint64_t address, uint64_t size);
void watch_call_end(struct firing *firing, uint64_t address);
