/*
 * Rows go by their values, then by their keys. Both lie scattered in memory, so that comparing a
 * million rows would mostly be waiting for it. Each row is therefore sorted as a card, which holds
 * enough of it to settle most comparisons.
 */
#include "dlang/store/order.h"

#include "dlang/runtime/bucket.h"

struct row_rank {
	long double worth;
	int64_t zero_count; /* settles a tie between histograms */
};

struct card {
	long double worth;   /* in the first column */
	uint64_t key_prefix; /* of the first key */
	uint32_t row;
	bool has_more_ranks;
};

struct sorting {
	const struct rows *rows;
	struct row_order order;
};

/* What a bucket's values count as, when histograms are ranked. */
static int64_t bucket_worth(const struct aggregation *aggregation, int64_t label)
{
	bool is_overflow = aggregation->function == AGGREGATE_LQUANTIZE &&
			   bucket_after(aggregation, label) == label;

	return label + is_overflow;
}

static struct row_rank rank_of(const struct rows *rows, const struct row *row, size_t column)
{
	const struct measure *measure = &row->measures[column];
	struct row_rank rank = { measure->bucket_count ? 0 : measure->value, 0 };

	for (size_t i = 0; i < measure->bucket_count; i++) {
		const struct bucket *bucket = &measure->buckets[i];
		int64_t worth = bucket_worth(rows->columns[column].aggregation, bucket->label);

		rank.worth += (long double)worth * bucket->count;
		if (worth == 0)
			rank.zero_count = bucket->count;
	}
	return rank;
}

static int compare_ranks(const struct sorting *sorting, const struct row *a, const struct row *b)
{
	size_t count = sorting->rows->column_count;
	int order = 0;

	for (size_t i = 0; i < count && order == 0; i++) {
		size_t column = (sorting->order.first_column + i) % count;
		struct row_rank first = rank_of(sorting->rows, a, column),
				second = rank_of(sorting->rows, b, column);

		order = COMPARE(first.worth, second.worth);
		if (order == 0)
			order = COMPARE(first.zero_count, second.zero_count);
	}
	return order;
}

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

static int compare_cards(const void *first, const void *second, void *context)
{
	const struct sorting *sorting = context;
	const struct card *a = first, *b = second;
	const struct row *rows = sorting->rows->items;
	int order = COMPARE(a->worth, b->worth);

	if (order == 0 && (a->has_more_ranks || b->has_more_ranks))
		order = compare_ranks(sorting, &rows[a->row], &rows[b->row]);
	if (order == 0)
		order = COMPARE(a->key_prefix, b->key_prefix);
	if (order == 0)
		order = compare_keys(sorting, &rows[a->row], &rows[b->row]);
	return sorting->order.is_reversed ? -COMPARE(order, 0) : order;
}

static struct card card_for(const struct sorting *sorting, uint32_t index)
{
	const struct rows *rows = sorting->rows;
	const struct row *row = &rows->items[index];
	struct card card = { .row = index };

	if (rows->key_count > 0)
		card.key_prefix = value_prefix(&row->keys[sorting->order.first_key]);
	if (!sorting->order.by_key) {
		struct row_rank rank = rank_of(rows, row, sorting->order.first_column);

		card.worth = rank.worth;
		card.has_more_ranks = rows->column_count > 1 || rank.zero_count != 0;
	}
	return card;
}

void rows_sort(struct rows *rows, struct row_order order)
{
	if (order.first_key >= rows->key_count)
		order.first_key = 0;
	if (order.first_column >= rows->column_count)
		order.first_column = 0;

	struct sorting sorting = { rows, order };
	AUTO_FREE struct card *cards = xcalloc(rows->count, sizeof *cards);

	for (size_t i = 0; i < rows->count; i++)
		cards[i] = card_for(&sorting, i);
	qsort_r(cards, rows->count, sizeof *cards, compare_cards, &sorting);

	AUTO_FREE struct row *unsorted = rows->items;

	rows->items = xcalloc(rows->count, sizeof *rows->items);
	rows->capacity = rows->count;
	for (size_t i = 0; i < rows->count; i++)
		rows->items[i] = unsorted[cards[i].row];
}
