/* base/common.h: attributes and small macros. It needs no libc, so freestanding code uses it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNUSED __attribute__((unused))
#define NOT_INLINED __attribute__((noinline))
#define FLATTENED __attribute__((flatten)) /* all that the function calls is inlined */
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* These evaluate their arguments twice. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The alignment is a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
	return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return align_down(value + alignment - 1, alignment);
}

/* The addresses from start up to, but without, end. */
struct range {
	uint64_t start, end;
};

static inline bool range_contains(struct range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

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
