/* tracer/os/clock_source.h: what the kernel makes its clocks from. */
#pragma once

#include "base/common.h"

/* Whether it is the cycle counter, which the kernel has then found steady and equal on all CPUs. */
bool clock_source_is_counter(void);
