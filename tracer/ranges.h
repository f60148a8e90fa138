/* tracer/ranges.h: arithmetic on ranges of addresses. It needs no libc. */
#pragma once

#include "base/common.h"

static inline struct range range_shift(struct range range, uint64_t distance)
{
	return (struct range){ range.start + distance, range.end + distance };
}

/* Its start is at or above its end if they have nothing in common. */
static inline struct range ranges_intersect(struct range a, struct range b)
{
	return (struct range){ GREATER(a.start, b.start), LESSER(a.end, b.end) };
}

static inline bool ranges_overlap(struct range a, struct range b)
{
	return GREATER(a.start, b.start) < LESSER(a.end, b.end);
}
