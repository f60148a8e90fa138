/* tracer/probe/override.h: override(), by which a call gives a result without running. */
#pragma once

#include "base/common.h"

struct function_shape;
struct hit;

/* Whoever fires an entry probe says what can be overridden there. Zeroed, nothing can. */
struct override {
	bool is_at_syscall;
	const struct function_shape *function; /* the thread is at its first instruction */

	const struct function_shape *skipped; /* set by override_request() */
	uint64_t result;
};

/* False, after a notice, if it cannot be done at this hit. */
bool override_request(struct hit *hit, uint64_t result);

/* Once every entry probe has fired: fires the skipped function's return probes, and returns. */
void override_return(struct hit *hit);
