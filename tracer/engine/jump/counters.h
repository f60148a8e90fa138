/*
 * tracer/engine/jump/counters.h: a thread's deltas for aggregations that only add, under keys that
 * are known when a clause is translated. Such are `@ = count()` and `@[probefunc] = quantize(t)`.
 *
 * Each key gets a row of counters at a fixed place in AREA_COUNTERS, so translated code needs no
 * table for it. count(), sum() and avg() have one counter, and a histogram one for each bucket:
 *
 *	quantize()    0, 1, -1, 2, -2, 4, -4, ... and lastly for the least integer
 *	lquantize()   below low, low, low + step, ...
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "dlang/runtime/descriptor.h"
#include "dlang/runtime/table.h"

enum { MOST_COUNTERS = 1 << 15, COUNTERS_IN_GROUP = 128 };

struct counter {
	struct counter_reading {
		uint64_t count, sum;
	} now, taken; /* the thread writes the first, and the tracer the second */
};

/* The area. After it has counted, the thread sets the flag of the group that the row starts in. */
struct counters {
	uint32_t has_news[MOST_COUNTERS / COUNTERS_IN_GROUP];
	struct counter items[MOST_COUNTERS];
};

struct counter_row {
	struct aggregation aggregation;
	uint32_t first, count;
	uint8_t *key; /* a cell's, with room for a bucket's label after it */
	size_t key_size;
};

/* There is one for the run, which holds for every thread. Zeroed, it is empty and ready. */
struct counter_rows {
	VECTOR_FIELDS(struct counter_row);
	struct map by_hash; /* an index, plus 1 */
};

void counter_rows_deinit(struct counter_rows *rows);

/* The row for a cell's key without any label, made if need be; or NULL. It lasts until the next. */
const struct counter_row *counters_row(struct counter_rows *rows,
				       const struct aggregation *aggregation, struct table_key key);

bool counters_have_news(const struct counter_rows *rows, const struct area *area);

/*
 * Adds what is new to a table of deltas. False, with nothing taken, if the thread was found in the
 * middle of a firing.
 */
bool counters_take(const struct counter_rows *rows, const struct area *area,
		   const uint32_t *uses_deltas, struct area *table);
