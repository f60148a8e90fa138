/* What the traced programs share: the function that is probed, and their clock. */
#pragma once

#include <stdint.h>
#include <time.h>

#if __has_attribute(noipa)
#define KEEP __attribute__((noipa))
#else
#define KEEP __attribute__((noinline))
#endif

/* Long enough for any tracer to patch, and with no store that two threads would share. */
static KEEP long step(long number, const char *colour)
{
	volatile long scaled = number * 7;

	return scaled ^ *colour;
}

static inline int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
