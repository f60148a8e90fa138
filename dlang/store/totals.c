/* Each aggregation has a table of its own, so printing a small one never walks a large one. */
#include "dlang/store/totals.h"

#include <string.h>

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

uint64_t totals_take_in(struct totals *totals, struct area *deltas)
{
	const struct catalog *catalog = totals->catalog;
	uint64_t dropped = 0;

	for (struct table_cursor cursor = { 0 }; table_next(deltas, &cursor);) {
		uint64_t index = word_load(cursor.key.bytes);
		struct cell delta = { 0 };

		memcpy(&delta, cursor.value, LESSER(cursor.value_size, sizeof delta));
		if (index >= catalog->aggregations.count ||
		    !aggregate_merge(&totals_at(totals, index)->cells.area, cursor.key,
				     catalog->aggregations.items[index].function, &delta))
			dropped += delta.count;
	}
	table_empty(deltas);
	return dropped;
}

void totals_clear(struct totals *totals, uint32_t index)
{
	const struct area *cells = &totals_at(totals, index)->cells.area;

	for (struct table_cursor cursor = { 0 }; table_next(cells, &cursor);)
		memset(cursor.value, 0, cursor.value_size);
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
