/* Each aggregation has a table of its own, so printing a small one never walks a large one. */
#include "dlang/store/totals.h"

#include <string.h>

#include "base/error.h"
#include "dlang/catalog.h"
#include "dlang/runtime/aggregate.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/bytes.h"
#include "dlang/store/order.h"

#define TOTALS_LIMIT (2ULL << 30)

void totals_init(struct totals *totals, const struct catalog *catalog)
{
	*totals = (struct totals){ .catalog = catalog, .budget.left = TOTALS_LIMIT };
}

void totals_deinit(struct totals *totals)
{
	MAP_EACH(entry, &totals->by_index) {
		struct total *total = entry->value;

		storage_release(&total->cells);
		free(total);
	}
	map_deinit(&totals->by_index);
}

struct total *totals_at(struct totals *totals, uint32_t index)
{
	struct total *total = map_get(&totals->by_index, index);

	if (!total) {
		total = xmalloc(sizeof *total);
		*total = (struct total){ .divisor = 1 };
		storage_init(&total->cells, &totals->budget);
		map_put(&totals->by_index, index, total);
	}
	return total;
}

uint64_t totals_take_delta(struct totals *totals, const struct table_cursor *entry)
{
	const struct catalog *catalog = totals->catalog;
	uint64_t index = word_load(entry->key.bytes);
	struct cell delta = { 0 };

	memcpy(&delta, entry->value, LESSER(entry->value_size, sizeof delta));
	if (index < catalog->aggregations.count &&
	    aggregate_merge(&totals_at(totals, index)->cells.area, entry->key,
			    catalog->aggregations.items[index].function, &delta))
		return 0;
	return delta.count;
}

uint64_t totals_take_in(struct totals *totals, struct area *deltas)
{
	uint64_t dropped = 0;

	for (struct table_cursor cursor = { 0 }; table_next(deltas, &cursor);)
		dropped += totals_take_delta(totals, &cursor);
	table_empty(deltas);
	return dropped;
}

void totals_clear(struct totals *totals, uint32_t index)
{
	const struct area *cells = &totals_at(totals, index)->cells.area;

	for (struct table_cursor cursor = { 0 }; table_next(cells, &cursor);)
		memset(cursor.value, 0, cursor.value_size);
}

struct error *totals_add(struct totals *totals, uint32_t to, uint32_t from)
{
	enum aggregating_function function = totals->catalog->aggregations.items[to].function;
	struct area *source = &totals_at(totals, from)->cells.area;
	struct area *destination = &totals_at(totals, to)->cells.area;
	AUTO_BUFFER struct buffer key = { 0 };
	bool all_fit = true;

	for (struct table_cursor cursor = { 0 }; table_next(source, &cursor);) {
		struct cell cell = { 0 };

		memcpy(&cell, cursor.value, LESSER(cursor.value_size, sizeof cell));
		if (cell.count == 0)
			continue; /* it has been cleared, and its 0 is no minimum */
		buffer_truncate(&key, 0);
		buffer_append(&key, &(uint64_t){ to }, WORD);
		buffer_append(&key, cursor.key.bytes + WORD, cursor.key.size - WORD);
		all_fit &= aggregate_merge(destination,
					   (struct table_key){ (uint8_t *)key.bytes, key.length },
					   function, &cell);
	}
	return all_fit ? NULL
		       : error_create("aggadd() or aggmove() dropped rows, for lack of room");
}

struct error *totals_move(struct totals *totals, uint32_t to, uint32_t from)
{
	struct error *error = totals_add(totals, to, from);

	table_empty(&totals_at(totals, from)->cells.area);
	return error;
}

static void remove_row(struct area *cells, const struct row *row)
{
	const struct measure *measure = &row->measures[0];
	AUTO_BUFFER struct buffer key = { 0 };

	if (measure->bucket_count == 0)
		table_remove(cells, row->packed);
	for (size_t i = 0; i < measure->bucket_count; i++) {
		buffer_truncate(&key, 0);
		buffer_append(&key, row->packed.bytes, row->packed.size);
		buffer_append(&key, &measure->buckets[i].label, WORD);
		table_remove(cells, (struct table_key){ (uint8_t *)key.bytes, key.length });
	}
}

void totals_truncate(struct totals *totals, uint32_t index, int64_t count)
{
	struct storage *cells = &totals_at(totals, index)->cells;
	struct rows rows;

	if (count == 0) {
		storage_release(cells);
		return;
	}
	rows_init(&rows, totals, &index, 1);
	rows_sort(&rows, (struct row_order){ .is_reversed = count > 0 });
	for (uint64_t i = magnitude_of(count); i < rows.count; i++)
		remove_row(&cells->area, &rows.items[i]);
	rows_deinit(&rows);
}
