/*
 * tracer/image/value.h: what is known of a register without running the code.
 *
 * Every value has the form  base + stride * x.  A constant has stride 0. Otherwise x is an index
 * below `count`, or the entry of a table that such an index selects. An address on the
 * stack that is not constant is known only to be at or below its base.
 */
#pragma once

#include "base/common.h"

enum origin {
	ORIGIN_NONE,
	ORIGIN_FILE,  /* base is an address in the file */
	ORIGIN_STACK, /* base is relative to the stack pointer at the function's entry */
};

struct abstract_value {
	uint64_t base, stride;
	uint64_t table;
	uint32_t count; /* 0 if the index has no known bound */
	uint16_t table_stride;
	int8_t entry_size; /* 0 if there is no table; negative if entries are signed */
	uint8_t origin;
};

static const struct abstract_value value_unknown = { .stride = 1 };

struct abstract_value value_constant(uint64_t number, enum origin origin);

/* From 0 up to, but without, `limit`. */
struct abstract_value value_below(uint64_t limit);

bool value_is_constant(struct abstract_value value);
bool value_equal(const struct abstract_value *a, const struct abstract_value *b);

/* Sizes are in bytes, negative where the sign is extended. */
struct abstract_value value_extend(struct abstract_value value, int size);
struct abstract_value value_scale(struct abstract_value value, uint64_t scale);
struct abstract_value value_add(struct abstract_value a, struct abstract_value b);
struct abstract_value value_mask(uint64_t mask);

/* What alloca() or alignment makes of a stack pointer: some address at or below it. */
struct abstract_value value_lower(struct abstract_value value);

/* `address` must be in the file. */
struct abstract_value value_load(struct abstract_value address, int size);

/* Widens *value to cover `other` too, and says whether that changed it. */
bool value_join(struct abstract_value *value, const struct abstract_value *other);

/* Of a stack pointer: whether the function has pushed something that it has not popped. */
bool value_is_in_frame(struct abstract_value stack);

/* Whether a stack pointer is as it was at the function's entry. */
bool value_is_at_entry(struct abstract_value stack);
