/* base/bits.h: fields of machine words. Widths are from 1 to 64 bits. */
#pragma once

#include "base/common.h"

/* Of any CPU. Bytes that lie within one such page can be read either all or not at all. */
enum { SMALLEST_PAGE = 4096 };

/* 2^64 over the golden ratio. The top bits of a product with it depend on all bits of a key. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t zero_extend(uint64_t value, unsigned width)
{
	return value & (UINT64_MAX >> (64 - width));
}

static inline uint64_t sign_extend(uint64_t value, unsigned width)
{
	uint64_t sign = UINT64_C(1) << (width - 1);

	return (zero_extend(value, width) ^ sign) - sign;
}

/* Widens the low bytes of a value: as many as `size` says, with their sign if it is negative. */
static inline uint64_t extend_bytes(uint64_t value, int size)
{
	return size < 0 ? sign_extend(value, 8 * -size) : zero_extend(value, 8 * size);
}
