/*
 * tracer/space/memory_call.h: the addresses that a system call changes, or needs to be free.
 *
 * It needs no libc, so that the code in the target can filter calls by the same rules as the
 * tracer.
 */
#pragma once

#include <linux/mman.h>
#include <sys/syscall.h>

#include "base/common.h"

enum { MEMORY_CALL_ARGUMENTS = 5, SYSCALL_MSEAL = 462 /* on every CPU */ };

/* The arguments of shmat() do not tell the size of its segment. */
#define LARGEST_SHARED_SEGMENT (UINT64_C(64) << 30)

/* Unused ranges are empty. Only mremap() has two. */
struct memory_call {
	struct range ranges[2];
};

static inline struct range memory_call_range(uint64_t start, uint64_t size)
{
	return (struct range){ start, start + size };
}

/* False if no call of that number concerns the layout of memory. */
static inline bool memory_call_decode(long number, const uint64_t arguments[MEMORY_CALL_ARGUMENTS],
				      uint64_t heap_start, struct memory_call *out)
{
	struct range *first = &out->ranges[0], *second = &out->ranges[1];

	*first = memory_call_range(arguments[0], arguments[1]);
	*second = memory_call_range(0, 0);
	switch (number) {
	case SYS_mmap:
		*first = arguments[0] ? *first : *second;
		return true;
	case SYS_mremap:
		if (arguments[3] & MREMAP_FIXED)
			*second = memory_call_range(arguments[4], arguments[2]);
		else if (!(arguments[3] & MREMAP_MAYMOVE))
			*second = memory_call_range(arguments[0], arguments[2]);
		return true;
	case SYS_shmat:
		*first = memory_call_range(arguments[1], arguments[1] ? LARGEST_SHARED_SEGMENT : 0);
		return true;
	case SYS_brk:
		/* The kernel keeps a page free above the heap. 64 KiB is the largest. */
		*first = (struct range){ heap_start, heap_start ? arguments[0] + (128 << 10) : 0 };
		return true;
	default:
		return number == SYS_munmap || number == SYS_mprotect || number == SYS_madvise ||
		       number == SYS_pkey_mprotect || number == SYSCALL_MSEAL;
	}
}

/* Whether the call asks for memory that can be executed. */
static inline bool memory_call_makes_code(long number,
					  const uint64_t arguments[MEMORY_CALL_ARGUMENTS])
{
	enum { SEGMENT_EXECUTES = 0100000 };

	if (number == SYS_shmat)
		return arguments[2] & SEGMENT_EXECUTES;
	return (number == SYS_mmap || number == SYS_mprotect || number == SYS_pkey_mprotect) &&
	       arguments[2] & PROT_EXEC;
}

static inline bool memory_call_touches(const struct memory_call *call, struct range range)
{
	return ranges_overlap(call->ranges[0], range) || ranges_overlap(call->ranges[1], range);
}
