/*
 * A row is its keys and then its values. With agghist a count or sum gets a bar instead, and with
 * aggpack a histogram shrinks to one line; both have a heading, and narrower keys.
 */
#include "dlang/output/text_rows.h"

#include <inttypes.h>

#include "dlang/options.h"
#include "dlang/output/histogram.h"
#include "dlang/output/show.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/bytes.h"

enum { NUMBER_WIDTH = 16, NAME_WIDTH = 50 };

/* Of a key that is justified right, without the blank before it. */
static int key_width(const struct field *field)
{
	static const int widths[] = { [1] = 3, [2] = 5, [4] = 8 };

	return field->kind == FIELD_INTEGER && field->size < COUNT_OF(widths) ? widths[field->size]
									      : NUMBER_WIDTH;
}

static void append_key(const struct output *output, const struct value *key, bool is_narrow)
{
	const struct field *field = key->field;

	if (field->kind == FIELD_INTEGER && field->is_signed) {
		buffer_printf(output->text, " %*" PRId64, key_width(field), value_signed(key));
	} else if (field->kind == FIELD_INTEGER) {
		buffer_printf(output->text, " %*" PRIu64, key_width(field), value_unsigned(key));
	} else if (value_is_stack(key) || field->kind == FIELD_BYTES) {
		show_value(output, key);
	} else {
		is_narrow |= field->kind == FIELD_FLOAT;
		buffer_append_text(output->text, is_narrow ? " " : "  ");

		size_t start = output->text->length;
		show_value(output, key);
		show_padding(output, start, is_narrow ? NUMBER_WIDTH : -NAME_WIDTH);
	}
}

static void append_keys(const struct output *output, const struct rows *rows, const struct row *row,
			bool is_narrow)
{
	output_spill(output);
	for (size_t i = 0; i < rows->key_count; i++)
		append_key(output, &row->keys[i], is_narrow);
}

static void append_plain(const struct output *output, const struct rows *rows)
{
	VECTOR_EACH(row, rows) {
		append_keys(output, rows, row, false);
		for (size_t i = 0; i < rows->column_count; i++) {
			const struct column *column = &rows->columns[i];

			if (aggregation_is_histogram(column->aggregation))
				histogram_append(output, column, &row->measures[i]);
			else
				buffer_printf(output->text, " %*" PRId64, NUMBER_WIDTH,
					      column_scale(column, row->measures[i].value));
		}
		buffer_append_char(output->text, '\n');
	}
}

static int narrow_keys_width(const struct rows *rows)
{
	int width = 0;

	for (size_t i = 0; i < rows->key_count; i++)
		width += 1 + key_width(rows->items[0].keys[i].field);
	return width;
}

static void append_with_bars(const struct output *output, const struct rows *rows)
{
	struct bar_scale scale = { 0 };

	VECTOR_EACH(row, rows)
		bar_scale_add(&scale, row->measures->value);
	histogram_append_heading(output->text, rows->key_count ? "key" : "",
				 narrow_keys_width(rows));
	VECTOR_EACH(row, rows) {
		append_keys(output, rows, row, true);
		buffer_append_char(output->text, ' ');
		histogram_append_bar(output, &scale, rows->columns, row->measures->value);
	}
}

/* What the rows of a packed histogram have in common. */
struct packing {
	struct bucket_span span;
	struct buffer low, high; /* the labels of its ends */
	int low_width, high_width;
};

static struct bucket_span packed_span(const struct rows *rows)
{
	const struct aggregation *aggregation = rows->columns->aggregation;
	struct bucket_span used = EMPTY_BUCKET_SPAN;

	if (aggregation->function == AGGREGATE_LQUANTIZE)
		return (struct bucket_span){ bucket_of(aggregation, INT64_MIN),
					     bucket_of(aggregation, INT64_MAX) };
	VECTOR_EACH(row, rows)
		bucket_span_include(&used, row->measures);

	struct bucket_span span = bucket_span_widen(used, aggregation);
	if (used.first == 0)
		span.first = 0;
	return span;
}

static struct packing plan_packing(const struct rows *rows)
{
	const struct aggregation *aggregation = rows->columns->aggregation;
	bool is_linear = aggregation->function == AGGREGATE_LQUANTIZE;
	struct packing packing = { .span = packed_span(rows) };

	histogram_append_label(&packing.low, aggregation, packing.span, packing.span.first);
	histogram_append_label(&packing.high, aggregation, packing.span, packing.span.last);
	packing.low_width = (int)GREATER(packing.low.length, is_linear ? 7U : 4U);
	packing.high_width = (int)GREATER(packing.high.length, is_linear ? 8U : 4U);
	return packing;
}

static void append_glyph(const struct output *output, int64_t count, long double whole)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	long double share = count ? magnitude_of(count) / whole : 0;

	if (count == 0)
		buffer_append_char(output->text, ' ');
	else if (count < 0)
		buffer_append_char(output->text, "vvvvVV"[(size_t)(5 * share + 0.5L)]);
	else if (output->options->encoding == ENCODING_ASCII)
		buffer_append_char(output->text, "__xxxxXX"[(size_t)(7 * share + 0.5L)]);
	else
		buffer_append_text(output->text, blocks[(size_t)(7 * share + 0.5L)]);
}

static void append_packed_row(const struct output *output, const struct packing *packing,
			      const struct column *column, const struct measure *measure)
{
	struct bucket_walk walk = { column->aggregation, measure, packing->span, 0 };
	struct bar_scale scale = { 0 };

	for (size_t i = 0; i < measure->bucket_count; i++)
		bar_scale_add(&scale, measure->buckets[i].count);
	buffer_printf(output->text, " %*s :", packing->low_width, buffer_text(&packing->low));
	for (struct bucket bucket; bucket_walk_next(&walk, &bucket);)
		append_glyph(output, bucket.count, bar_scale_whole(&scale, output->options));
	buffer_printf(output->text, ": %-*s | %" PRId64 "\n", packing->high_width,
		      buffer_text(&packing->high), column_scale(column, measure->value));
}

static void append_packed(const struct output *output, const struct rows *rows)
{
	struct packing packing = plan_packing(rows);
	struct bucket_walk walk = { rows->columns->aggregation, rows->items->measures, packing.span,
				    0 };

	buffer_printf(output->text, "\n%*s %*s .", narrow_keys_width(rows),
		      rows->key_count ? "key" : "", packing.low_width, "min");
	for (struct bucket bucket; bucket_walk_next(&walk, &bucket);)
		buffer_append_char(output->text, '-');
	buffer_printf(output->text, ". %-*s | count\n", packing.high_width, "max");

	VECTOR_EACH(row, rows) {
		append_keys(output, rows, row, true);
		append_packed_row(output, &packing, rows->columns, row->measures);
	}
	buffer_deinit(&packing.low);
	buffer_deinit(&packing.high);
}

void text_rows_append(const struct output *output, const struct rows *rows)
{
	const struct aggregation *aggregation = rows->columns->aggregation;
	bool is_single = rows->column_count == 1 && rows->count > 0;
	bool is_additive =
		aggregation->function == AGGREGATE_COUNT || aggregation->function == AGGREGATE_SUM;

	if (is_single && output->options->agghist && is_additive)
		append_with_bars(output, rows);
	else if (is_single && output->options->aggpack && aggregation_is_histogram(aggregation))
		append_packed(output, rows);
	else
		append_plain(output, rows);
}
