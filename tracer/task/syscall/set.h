/* tracer/task/syscall/set.h: a set of system calls. It needs no libc, so the agent uses it too. */
#pragma once

#include "base/common.h"

enum { SYSCALL_SET_SIZE = 512 }; /* no greater number is in any set */

struct syscall_set {
	uint64_t bits[SYSCALL_SET_SIZE / 64];
};

static inline void syscall_set_add(struct syscall_set *set, uint64_t number)
{
	set->bits[number / 64] |= UINT64_C(1) << number % 64;
}

static inline bool syscall_set_has(const struct syscall_set *set, uint64_t number)
{
	return number < SYSCALL_SET_SIZE && set->bits[number / 64] >> number % 64 & 1;
}

/* The errno that a call's result stands for, or 0. */
static inline int syscall_error_of(int64_t result)
{
	enum { LARGEST_ERRNO = 4095 };

	return result < 0 && result >= -LARGEST_ERRNO ? (int)-result : 0;
}
