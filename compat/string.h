#pragma once

#include_next <string.h>

#if defined _GNU_SOURCE && !__GLIBC_PREREQ(2, 32)
static inline const char *sigabbrev_np(int signal)
{
	enum { LAST_STANDARD_SIGNAL = 31 };
	extern const char *const sys_sigabbrev[]; /* exported, but in no header */

	return signal > 0 && signal <= LAST_STANDARD_SIGNAL ? sys_sigabbrev[signal] : NULL;
}

static inline const char *strerrorname_np(int number)
{
	static const char *const names[] = {
#include "errno_names.h" /* see mk/compat.mk */
	};

	return (size_t)number < sizeof names / sizeof *names ? names[number] : NULL;
}
#endif
