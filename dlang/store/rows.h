/* dlang/store/rows.h: one or more aggregations with the same keys, as a table to sort and print. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "dlang/runtime/table.h"
#include "dlang/store/value.h"

struct totals;

struct bucket {
	int64_t label, count;
};

/* What one aggregation has for one key. It is all zeros if the aggregation lacks the key. */
struct measure {
	int64_t value; /* for a histogram, the sum of its counts */

	const struct bucket *buckets; /* those that were used, in ascending order */
	size_t bucket_count;
};

struct row {
	struct value *keys;
	struct measure *measures; /* one for each column */
	struct table_key packed;  /* a cell's key, less any label */
};

struct column {
	const struct aggregation *aggregation;
	int64_t divisor;
};

struct rows {
	VECTOR_FIELDS(struct row);
	struct column *columns;
	size_t column_count, key_count;
	struct arena arena;
};

/* The rows point into the totals, and last only until those take in more. */
void rows_init(struct rows *rows, struct totals *totals, const uint32_t *indices, size_t count);
void rows_deinit(struct rows *rows);

void rows_drop_zeros(struct rows *rows);

/* A value or count as it is shown, after normalize(). */
int64_t column_scale(const struct column *column, int64_t value);
