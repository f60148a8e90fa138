/*
 * The cells of all the columns are listed and sorted by their packed keys, which brings together
 * those of one row: its columns, and the buckets of each.
 */
#include "dlang/store/rows.h"

#include <string.h>

#include "dlang/catalog.h"
#include "dlang/runtime/aggregate.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/bytes.h"
#include "dlang/store/totals.h"

struct listed_cell {
	struct table_key key; /* less any label */
	size_t column;
	int64_t label;
	const struct cell *cell;
};

struct cell_list {
	VECTOR_FIELDS(struct listed_cell);
};

static void list_cells(struct cell_list *list, const struct area *table, size_t column,
		       const struct aggregation *aggregation)
{
	bool is_histogram = aggregation_is_histogram(aggregation);

	for (struct table_cursor cursor = { 0 }; table_next(table, &cursor);) {
		struct listed_cell listed = { cursor.key, column, 0, (struct cell *)cursor.value };

		if (is_histogram) {
			listed.key.size -= WORD;
			listed.label = bucket_of(aggregation, (int64_t)word_load(listed.key.bytes +
										 listed.key.size));
		}
		if (listed.key.size > 0)
			vector_push(list, listed);
	}
}

/* The first word is the aggregation's index, which does not count. */
static int compare_packed(struct table_key a, struct table_key b)
{
	return a.size != b.size ? COMPARE(a.size, b.size)
				: memcmp(a.bytes + WORD, b.bytes + WORD, a.size - WORD);
}

static int compare_listed(const void *first, const void *second)
{
	const struct listed_cell *a = first, *b = second;
	int order = compare_packed(a->key, b->key);

	if (order)
		return order;
	return a->column != b->column ? COMPARE(a->column, b->column) : COMPARE(a->label, b->label);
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

/* What a bucket's values count as, when histograms are ranked. */
static int64_t bucket_worth(const struct aggregation *aggregation, int64_t label)
{
	bool is_overflow = aggregation->function == AGGREGATE_LQUANTIZE &&
			   bucket_after(aggregation, label) == label;

	return label + is_overflow;
}

/* A measure's buckets are stored one after another, starting at `bucket`. */
static void measure_cell(struct measure *measure, const struct aggregation *aggregation,
			 const struct listed_cell *listed, struct bucket *bucket)
{
	int64_t result = cell_result(aggregation->function, listed->cell);

	measure->value = (int64_t)((uint64_t)measure->value + result);
	if (!aggregation_is_histogram(aggregation)) {
		measure->rank = result;
		return;
	}

	int64_t worth = bucket_worth(aggregation, listed->label);
	*bucket = (struct bucket){ listed->label, result };
	if (measure->bucket_count++ == 0)
		measure->buckets = bucket;
	measure->rank += (long double)worth * result;
	if (worth == 0)
		measure->zero_count = result;
}

static bool begin_row(struct rows *rows, const struct catalog *catalog, struct table_key key)
{
	struct unpacker unpacker = { key.bytes + WORD, key.bytes + key.size };
	struct row row = {
		.keys = arena_alloc(&rows->arena, rows->key_count * sizeof *row.keys),
		.measures = arena_alloc(&rows->arena, rows->column_count * sizeof *row.measures),
		.packed = key,
	};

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

struct sorting {
	const struct rows *rows;
	struct row_order order;
};

static int compare_keys(const struct sorting *sorting, const struct row *a, const struct row *b)
{
	size_t count = sorting->rows->key_count;
	int order = 0;

	for (size_t i = 0; i < count && order == 0; i++) {
		size_t key = (sorting->order.first_key + i) % count;

		order = value_compare(&a->keys[key], &b->keys[key]);
	}
	return order;
}

static int compare_measures(const struct sorting *sorting, const struct row *a, const struct row *b)
{
	size_t count = sorting->rows->column_count;
	int order = 0;

	for (size_t i = 0; i < count && order == 0; i++) {
		size_t column = (sorting->order.first_column + i) % count;
		const struct measure *first = &a->measures[column], *second = &b->measures[column];

		order = COMPARE(first->rank, second->rank);
		if (order == 0)
			order = COMPARE(first->zero_count, second->zero_count);
	}
	return order;
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct sorting *sorting = context;
	int order = sorting->order.by_key ? 0 : compare_measures(sorting, a, b);

	if (order == 0)
		order = compare_keys(sorting, a, b);
	return sorting->order.is_reversed ? -COMPARE(order, 0) : order;
}

void rows_sort(struct rows *rows, struct row_order order)
{
	if (order.first_key >= rows->key_count)
		order.first_key = 0;
	if (order.first_column >= rows->column_count)
		order.first_column = 0;
	if (rows->count > 0)
		qsort_r(rows->items, rows->count, sizeof *rows->items, compare_rows,
			&(struct sorting){ rows, order });
}

int64_t column_scale(const struct column *column, int64_t value)
{
	return (int64_t)((__int128)value / column->divisor);
}
