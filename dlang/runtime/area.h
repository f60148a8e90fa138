/*
 * dlang/runtime/area.h: a block of storage, reached by checked offsets only.
 *
 * Its bytes may be shared with a target, which can change them at any moment. So nothing read from
 * them is trusted: a number is read once, then checked. The structure itself is never shared.
 */
#pragma once

#include "base/common.h"

struct area {
	uint8_t *bytes; /* aligned for words */
	size_t size;

	/* Adds zeros to make it at least `size` bytes, or fails. The bytes may move. */
	bool (*enlarge)(struct area *area, size_t size);
};

/* For an area that is as large from the start as it will ever be. */
static inline bool area_cannot_enlarge(UNUSED struct area *area, UNUSED size_t size)
{
	return false;
}

/* NULL unless all `size` bytes lie in the area. */
static inline void *area_at(const struct area *area, uint64_t offset, uint64_t size)
{
	return offset < area->size && size <= area->size - offset ? area->bytes + offset : NULL;
}

/* The same, but enlarges the area if need be, which spoils earlier pointers into it. */
static inline void *area_reserve(struct area *area, uint64_t offset, uint64_t size)
{
	void *bytes = area_at(area, offset, size);

	if (__builtin_expect(bytes != NULL, true) || size > UINT32_MAX || offset > UINT32_MAX)
		return bytes;
	return area->enlarge(area, offset + GREATER(size, 1)) ? area_at(area, offset, size) : NULL;
}

/* Keeps the compiler from reading shared bytes again after they have been checked. */
#define READ_ONCE(lvalue) (*(const volatile __typeof__(lvalue) *)&(lvalue))
