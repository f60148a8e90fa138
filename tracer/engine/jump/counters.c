/*
 * The tracer empties a thread's table of deltas, so the two must exclude each other, and that costs
 * the thread a fence at each hit: more than all the rest of a count().
 *
 * Counters are never emptied. The tracer notes how much it has taken, and takes the difference the
 * next time, so no race can lose a hit. The thread still says when it is firing, but without a
 * fence the tracer may see that late. So it looks after it has read the counters. Stores become
 * visible in their order: if neither a firing nor more news shows then, it has read whole firings.
 */
#include "tracer/engine/jump/counters.h"

#include <string.h>
#include <zlib.h>

#include "dlang/runtime/aggregate.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/bytes.h"

/* Sites with rows of their own cannot share their code, so the rows are limited too. */
enum { MOST_KEYED_ROWS = 4096, KEPT_FOR_KEYLESS = MOST_COUNTERS / 16, LONGEST_ROW = 1024 };

static size_t length_of_row(const struct aggregation *aggregation)
{
	switch (aggregation->function) {
	case AGGREGATE_COUNT:
	case AGGREGATE_SUM:
	case AGGREGATE_AVG:
		return 1;
	case AGGREGATE_QUANTIZE:
		return 1 + 2 * 64;
	case AGGREGATE_LQUANTIZE:
		return 2 + ((int64_t)aggregation->high - aggregation->low) / aggregation->step;
	default:
		return 0;
	}
}

static size_t count_in_use(const struct counter_rows *rows)
{
	return rows->count ? vector_last(rows).first + vector_last(rows).count : 0;
}

static bool has_room(const struct counter_rows *rows, const struct aggregation *aggregation)
{
	size_t length = length_of_row(aggregation), end = count_in_use(rows) + length;

	if (length == 0 || length > LONGEST_ROW)
		return false;
	if (aggregation->keys.count == 0)
		return end <= MOST_COUNTERS;
	return end <= MOST_COUNTERS - KEPT_FOR_KEYLESS && rows->count < MOST_KEYED_ROWS;
}

const struct counter_row *counters_row(struct counter_rows *rows,
				       const struct aggregation *aggregation, struct table_key key)
{
	uint64_t hash = crc32_z(0, key.bytes, key.size);
	uintptr_t number = (uintptr_t)map_get(&rows->by_hash, hash);
	const struct counter_row *known = number ? &rows->items[number - 1] : NULL;

	if (known && known->key_size == key.size && memcmp(known->key, key.bytes, key.size) == 0)
		return known;
	if (!has_room(rows, aggregation))
		return NULL;
	vector_push(rows, { .aggregation = *aggregation,
			    .first = count_in_use(rows),
			    .count = length_of_row(aggregation),
			    .key = memcpy(xmalloc(key.size + WORD), key.bytes, key.size),
			    .key_size = key.size });
	map_put(&rows->by_hash, hash, (void *)rows->count);
	return &vector_last(rows);
}

void counter_rows_deinit(struct counter_rows *rows)
{
	VECTOR_EACH(row, rows)
		free(row->key);
	vector_deinit(rows);
	map_deinit(&rows->by_hash);
}

/* --- Taking them in --- */

/* A counter that has changed, and what it read. */
struct change {
	const struct counter_row *row;
	uint32_t position;
	struct counter_reading now;
};

struct changes {
	VECTOR_FIELDS(struct change);
};

static size_t groups_in_use(const struct counter_rows *rows)
{
	return rows->count ? vector_last(rows).first / COUNTERS_IN_GROUP + 1 : 0;
}

bool counters_have_news(const struct counter_rows *rows, const struct area *area)
{
	const struct counters *counters = (const struct counters *)area->bytes;

	for (size_t group = 0; group < groups_in_use(rows); group++)
		if (__atomic_load_n(&counters->has_news[group], __ATOMIC_ACQUIRE))
			return true;
	return false;
}

static void read_row(const struct counters *counters, const struct counter_row *row,
		     struct changes *changes)
{
	for (uint32_t i = 0; i < row->count; i++) {
		const struct counter *counter = &counters->items[row->first + i];
		struct counter_reading now = { READ_ONCE(counter->now.count),
					       READ_ONCE(counter->now.sum) };

		if (now.count != counter->taken.count)
			vector_push(changes, { row, i, now });
	}
}

static void read_news(const struct counter_rows *rows, struct counters *counters,
		      struct changes *changes)
{
	bool had_news[COUNT_OF(counters->has_news)] = { 0 };

	for (size_t group = 0; group < groups_in_use(rows); group++)
		had_news[group] =
			__atomic_exchange_n(&counters->has_news[group], false, __ATOMIC_SEQ_CST);
	VECTOR_EACH(row, rows)
		if (had_news[row->first / COUNTERS_IN_GROUP])
			read_row(counters, row, changes);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
}

/* One of the values that a histogram's counter counts. */
static int64_t value_of(const struct aggregation *aggregation, int64_t position)
{
	if (aggregation->function == AGGREGATE_LQUANTIZE)
		return aggregation->low + (position ? (position - 1) * aggregation->step : -1);

	uint64_t magnitude = position ? 1ULL << (position - 1) / 2 : 0;
	return (int64_t)(position % 2 ? magnitude : -magnitude);
}

static void take(struct counters *counters, const struct change *change, struct area *table)
{
	const struct counter_row *row = change->row;
	const struct aggregation *aggregation = &row->aggregation;
	struct counter_reading *taken = &counters->items[row->first + change->position].taken;
	struct table_key key = { row->key, row->key_size };
	struct cell delta = { .count = change->now.count - taken->count,
			      .value = (int64_t)(change->now.sum - taken->sum) };

	if (aggregation->function == AGGREGATE_COUNT)
		delta.value = (int64_t)delta.count;
	if (aggregation_is_histogram(aggregation)) {
		word_store(row->key + key.size,
			   bucket_of(aggregation, value_of(aggregation, change->position)));
		key.size += WORD;
	}
	aggregate_merge(table, key, aggregation->function, &delta);
	*taken = change->now;
}

bool counters_take(const struct counter_rows *rows, const struct area *area,
		   const uint32_t *uses_deltas, struct area *table)
{
	struct counters *counters = (struct counters *)area->bytes;
	AUTO_VECTOR struct changes changes = { 0 };

	read_news(rows, counters, &changes);

	bool is_whole =
		!__atomic_load_n(uses_deltas, __ATOMIC_ACQUIRE) && !counters_have_news(rows, area);
	VECTOR_EACH(change, &changes) {
		if (is_whole)
			take(counters, change, table);
		else
			counters->has_news[change->row->first / COUNTERS_IN_GROUP] = true;
	}
	return is_whole;
}
