/*
 * The cells of all the columns are listed and sorted by their packed keys, which brings together
 * those of one row: its columns, and the buckets of each.
 */
#include "dlang/store/rows.h"

#include <string.h>

#include "base/bits.h"
#include "dlang/catalog.h"
#include "dlang/runtime/aggregate.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/bytes.h"
#include "dlang/store/totals.h"

struct listed_cell {
	struct table_key key; /* less any label, which follows it */
	const struct cell *cell;
	uint32_t column;
	uint32_t digest; /* of the key, to tell most keys apart without fetching them */
};

struct cell_list {
	VECTOR_FIELDS(struct listed_cell);
};

/* The first word of a key is the aggregation's index, which does not count. */
static uint32_t digest_of(struct table_key key)
{
	uint64_t digest = 0;

	for (size_t i = WORD; i < key.size; i += WORD)
		digest = (digest ^ digest >> 32 ^ word_load(key.bytes + i)) * HASH_MULTIPLIER;
	return digest >> 32;
}

static int compare_packed(struct table_key a, struct table_key b)
{
	return a.size != b.size ? COMPARE(a.size, b.size)
				: memcmp(a.bytes + WORD, b.bytes + WORD, a.size - WORD);
}

static int64_t label_of(const struct listed_cell *listed)
{
	return (int64_t)word_load(listed->key.bytes + listed->key.size);
}

static void list_cells(struct cell_list *list, const struct area *table, size_t column,
		       const struct aggregation *aggregation)
{
	size_t label_size = aggregation_is_histogram(aggregation) ? WORD : 0;

	for (struct table_cursor cursor = { 0 }; table_next(table, &cursor);) {
		struct table_key key = { cursor.key.bytes, cursor.key.size - label_size };

		if (key.size > 0)
			vector_push(list,
				    { key, (struct cell *)cursor.value, column, digest_of(key) });
	}
}

static int compare_listed(const void *first, const void *second)
{
	const struct listed_cell *a = first, *b = second;
	int order = a->digest != b->digest ? COMPARE(a->digest, b->digest)
					   : compare_packed(a->key, b->key);

	if (order)
		return order;
	return a->column != b->column ? COMPARE(a->column, b->column)
				      : COMPARE(label_of(a), label_of(b));
}

static uint64_t square_root(unsigned __int128 square)
{
	uint64_t root = 0;

	for (uint64_t bit = 1ULL << 63; bit; bit >>= 1)
		if ((unsigned __int128)(root | bit) * (root | bit) <= square)
			root |= bit;
	return root;
}

static int64_t cell_result(enum aggregating_function function, const struct cell *cell)
{
	if (cell->count == 0)
		return 0;
	if (function != AGGREGATE_AVG && function != AGGREGATE_STDDEV)
		return cell->value;

	__int128 mean = (__int128)cell->value / cell->count;
	if (function == AGGREGATE_AVG)
		return (int64_t)mean;

	unsigned __int128 mean_square = cell_squares(cell) / cell->count, square = mean * mean;
	return mean_square > square ? (int64_t)square_root(mean_square - square) : 0;
}

/* A measure's buckets are stored one after another, starting at `bucket`. */
static void measure_cell(struct measure *measure, const struct aggregation *aggregation,
			 const struct listed_cell *listed, struct bucket *bucket)
{
	int64_t result = cell_result(aggregation->function, listed->cell);

	measure->value = (int64_t)((uint64_t)measure->value + result);
	if (!aggregation_is_histogram(aggregation))
		return;
	*bucket = (struct bucket){ bucket_of(aggregation, label_of(listed)), result };
	if (measure->bucket_count++ == 0)
		measure->buckets = bucket;
}

static bool begin_row(struct rows *rows, const struct catalog *catalog, struct table_key key)
{
	struct unpacker unpacker = { key.bytes + WORD, key.bytes + key.size };
	struct row row = { .packed = key };

	row.keys = arena_alloc(&rows->arena, rows->key_count * sizeof *row.keys +
						     rows->column_count * sizeof *row.measures);
	row.measures = (struct measure *)(row.keys + rows->key_count);
	if (rows->key_count > 0 &&
	    !unpack_values(&unpacker,
			   &catalog->fields.items[rows->columns->aggregation->keys.first],
			   rows->key_count, row.keys))
		return false;
	vector_push(rows, row);
	return true;
}

static void gather_rows(struct rows *rows, const struct catalog *catalog,
			const struct cell_list *list)
{
	struct bucket *buckets = arena_alloc(&rows->arena, list->count * sizeof *buckets);

	for (size_t i = 0; i < list->count; i++) {
		const struct listed_cell *listed = &list->items[i];
		bool continues = rows->count > 0 &&
				 compare_packed(vector_last(rows).packed, listed->key) == 0;

		if (continues || begin_row(rows, catalog, listed->key))
			measure_cell(&vector_last(rows).measures[listed->column],
				     rows->columns[listed->column].aggregation, listed,
				     &buckets[i]);
	}
}

void rows_init(struct rows *rows, struct totals *totals, const uint32_t *indices, size_t count)
{
	const struct aggregation *aggregations = totals->catalog->aggregations.items;
	AUTO_VECTOR struct cell_list list = { 0 };

	*rows = (struct rows){ .column_count = count,
			       .key_count = aggregations[indices[0]].keys.count };
	rows->columns = arena_alloc(&rows->arena, count * sizeof *rows->columns);
	for (size_t i = 0; i < count; i++) {
		const struct total *total = totals_at(totals, indices[i]);

		rows->columns[i] = (struct column){ &aggregations[indices[i]], total->divisor };
		list_cells(&list, &total->cells.area, i, &aggregations[indices[i]]);
	}
	if (count > 1 || aggregation_is_histogram(rows->columns->aggregation))
		vector_sort(&list, compare_listed);
	gather_rows(rows, totals->catalog, &list);
}

void rows_deinit(struct rows *rows)
{
	vector_deinit(rows);
	arena_deinit(&rows->arena);
}

static bool is_all_zeros(const struct row *row, size_t column_count)
{
	for (const struct measure *each = row->measures; each < row->measures + column_count;
	     each++) {
		if (each->value)
			return false;
		for (size_t i = 0; i < each->bucket_count; i++)
			if (each->buckets[i].count)
				return false;
	}
	return true;
}

void rows_drop_zeros(struct rows *rows)
{
	size_t kept = 0;

	VECTOR_EACH(row, rows)
		if (!is_all_zeros(row, rows->column_count))
			rows->items[kept++] = *row;
	rows->count = kept;
}

int64_t column_scale(const struct column *column, int64_t value)
{
	return (int64_t)((__int128)value / column->divisor);
}
