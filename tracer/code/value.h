/*
 * tracer/code/value.h: what is known of a register without running the code.
 *
 * Every value has the form  base + stride * x.  A constant has stride 0. Otherwise x is an index
 * below `count`, or the entry of a table that such an index selects. An address on the
 * stack that is not constant is known only to be at or below its base.
 */
#pragma once

#include "base/common.h"

enum anchor {
	ANCHOR_NONE,
	ANCHOR_FILE,  /* base is an address in the file */
	ANCHOR_STACK, /* base is relative to the stack pointer at the function's entry */
};

struct value {
	uint64_t base, stride;
	uint64_t table;
	uint32_t count; /* 0 if the index has no known bound */
	uint16_t table_stride;
	int8_t entry_size; /* 0 if there is no table; negative if entries are signed */
	uint8_t anchor;
};

static const struct value value_unknown = { .stride = 1 };

struct value value_constant(uint64_t number, enum anchor anchor);

/* From 0 up to, but without, `limit`. */
struct value value_below(uint64_t limit);

bool value_is_constant(struct value value);
bool value_equal(const struct value *a, const struct value *b);

/* Sizes are in bytes, negative where the sign is extended. */
struct value value_extend(struct value value, int size);
struct value value_scale(struct value value, uint64_t scale);
struct value value_add(struct value a, struct value b);
struct value value_mask(uint64_t mask);

/* What alloca() or alignment makes of it. */
struct value value_lower(struct value value);

/* `address` must be in the file. */
struct value value_load(struct value address, int size);

/* Widens *value to cover `other` too, and says whether that changed it. */
bool value_join(struct value *value, const struct value *other);

/* Of a stack pointer: whether the function has pushed something that it has not popped. */
bool value_is_in_frame(struct value stack);

/* Whether it is as it was at the function's entry. */
bool value_is_at_entry(struct value stack);
