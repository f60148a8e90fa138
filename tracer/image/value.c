#include "tracer/image/value.h"

#include <stdlib.h>
#include <string.h>

#include "base/bits.h"

enum { LARGEST_COUNT = 1 << 16 };

_Static_assert(sizeof(struct abstract_value) == 32, "without padding, values compare as bytes");

struct abstract_value value_constant(uint64_t number, enum origin origin)
{
	return (struct abstract_value){ .base = number, .count = 1, .origin = origin };
}

struct abstract_value value_below(uint64_t limit)
{
	return (struct abstract_value){ .stride = 1,
					.count = limit < LARGEST_COUNT ? (uint32_t)limit : 0 };
}

bool value_is_constant(struct abstract_value value)
{
	return value.stride == 0;
}

bool value_equal(const struct abstract_value *a, const struct abstract_value *b)
{
	return memcmp(a, b, sizeof *a) == 0;
}

static struct abstract_value any_of_size(int size)
{
	return size == 1 ? value_below(UINT8_MAX + 1) : value_unknown;
}

static struct abstract_value extend_entry(struct abstract_value entry, int size)
{
	if (entry.stride != 1 || abs(size) < abs(entry.entry_size))
		return any_of_size(size);
	if (abs(size) == abs(entry.entry_size))
		entry.entry_size = (int8_t)size;
	return entry;
}

struct abstract_value value_extend(struct abstract_value value, int size)
{
	if (abs(size) == 8)
		return value;
	if (value.origin == ORIGIN_NONE && value_is_constant(value))
		return value_constant(extend_bytes(value.base, size), ORIGIN_NONE);
	if (value.origin != ORIGIN_NONE || value.base != 0)
		return any_of_size(size);
	if (value.entry_size)
		return extend_entry(value, size);

	uint64_t largest = value.stride * (value.count - 1);
	bool fits = value.count ? extend_bytes(largest, size) == largest : abs(size) == 4;
	return fits ? value : any_of_size(size);
}

struct abstract_value value_scale(struct abstract_value value, uint64_t scale)
{
	if (scale != 1 && value.origin != ORIGIN_NONE)
		return value_unknown;
	value.base *= scale;
	value.stride *= scale;
	return value;
}

struct abstract_value value_add(struct abstract_value a, struct abstract_value b)
{
	struct abstract_value sum = value_is_constant(a) ? b : a;

	if ((!value_is_constant(a) && !value_is_constant(b)) || (a.origin && b.origin))
		return value_unknown;
	if (!value_is_constant(sum) && !sum.origin &&
	    (a.origin == ORIGIN_STACK || b.origin == ORIGIN_STACK))
		return value_unknown;
	sum.base = a.base + b.base;
	sum.origin = a.origin ? a.origin : b.origin;
	return sum;
}

struct abstract_value value_mask(uint64_t mask)
{
	if (mask == 0 || mask >= LARGEST_COUNT)
		return value_unknown;

	uint64_t lowest_bit = mask & -mask;
	return value_scale(value_below(mask / lowest_bit + 1), lowest_bit);
}

struct abstract_value value_lower(struct abstract_value value)
{
	if (value.origin != ORIGIN_STACK)
		return value_unknown;
	return (struct abstract_value){ .base = value.base, .stride = 1, .origin = ORIGIN_STACK };
}

struct abstract_value value_load(struct abstract_value address, int size)
{
	if (address.stride > UINT16_MAX ||
	    (address.stride > 0 && address.stride < (size_t)abs(size)))
		return any_of_size(size);

	return (struct abstract_value){ .stride = 1,
					.table = address.base,
					.table_stride = (uint16_t)address.stride,
					.count = address.entry_size ? 0 : address.count,
					.entry_size = (int8_t)size };
}

/*
 * Joins two stack pointers. An upper bound that has been set is not raised, so that a loop of pops
 * is not followed for ever.
 */
static struct abstract_value join_on_stack(struct abstract_value old, struct abstract_value other)
{
	if ((int64_t)other.base <= (int64_t)old.base)
		return value_lower(old);
	return value_is_constant(old) ? value_lower(other) : value_unknown;
}

bool value_join(struct abstract_value *value, const struct abstract_value *other)
{
	struct abstract_value joined = *other;

	if (value_equal(value, other))
		return false;

	joined.count = value->count;
	if (value->origin == ORIGIN_STACK && other->origin == ORIGIN_STACK)
		joined = join_on_stack(*value, *other);
	else if (value_equal(value, &joined))
		joined.count =
			value->count && other->count ? GREATER(value->count, other->count) : 0;
	else
		joined = value_unknown;

	bool changed = !value_equal(value, &joined);
	*value = joined;
	return changed;
}

bool value_is_in_frame(struct abstract_value stack)
{
	return stack.origin == ORIGIN_STACK && (int64_t)stack.base < 0;
}

bool value_is_at_entry(struct abstract_value stack)
{
	return stack.origin == ORIGIN_STACK && value_is_constant(stack) && stack.base == 0;
}
