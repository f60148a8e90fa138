/*
 * dlang/runtime/aggregate.h: aggregations as tables of cells, in a thread buffer and in the tracer
 * alike.
 *
 * A cell's key is the aggregation's index, the packed keys and, for a histogram, a bucket's label.
 * So a histogram costs only as much as the buckets that it uses.
 */
#pragma once

#include "dlang/runtime/machine.h"
#include "dlang/runtime/table.h"

struct cell {
	uint64_t count; /* of values */
	int64_t value;  /* their sum, least or greatest */

	/* Only stddev() stores these. */
	uint64_t squares_low, squares_high;
};

static inline size_t cell_size(enum aggregating_function function)
{
	return function == AGGREGATE_STDDEV ? sizeof(struct cell)
					    : offsetof(struct cell, squares_low);
}

static inline unsigned __int128 cell_squares(const struct cell *cell)
{
	return (unsigned __int128)cell->squares_high << 64 | cell->squares_low;
}

/* Adds `addend` to the table's cell for that key. False if there is no room for one. */
bool aggregate_merge(struct area *table, struct table_key key, enum aggregating_function function,
		     const struct cell *addend);

/* OP_AGGREGATE. */
void aggregate_execute(struct machine *machine, const struct operation *instruction,
		       const uint64_t *registers);
