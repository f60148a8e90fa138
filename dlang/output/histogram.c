#include "dlang/output/histogram.h"

#include <inttypes.h>

#include "dlang/options.h"
#include "dlang/output/show.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/bytes.h"

enum { BAR_WIDTH = 40, LABEL_WIDTH = 16 };

#define ZOOMED_SHARE 0.95L

void histogram_append_heading(struct buffer *out, const char *title, int title_width)
{
	buffer_printf(out, "\n%*s %41s %-9s\n", title_width, title,
		      "------------- Distribution -------------", "count");
}

void bar_scale_add(struct bar_scale *scale, int64_t count)
{
	long double size = magnitude_of(count);

	scale->total += size;
	scale->largest = GREATER(scale->largest, size);
	scale->has_positive |= count > 0;
	scale->has_negative |= count < 0;
}

long double bar_scale_whole(const struct bar_scale *scale, const struct options *options)
{
	return options->aggzoom ? scale->largest / ZOOMED_SHARE : scale->total;
}

void histogram_append_bar(const struct output *output, const struct bar_scale *scale,
			  const struct column *column, int64_t count)
{
	size_t width = scale->has_negative && scale->has_positive ? BAR_WIDTH / 2 : BAR_WIDTH;
	size_t left_room = scale->has_negative ? width : 0;
	long double whole = bar_scale_whole(scale, output->options);
	size_t length =
		count ? (size_t)((long double)magnitude_of(count) * width / whole + 0.5L) : 0;
	size_t left = count < 0 ? length : 0, right = length - left;

	buffer_repeat(output->text, ' ', left_room - left);
	buffer_repeat(output->text, '@', left);
	buffer_append_char(output->text, '|');
	buffer_repeat(output->text, '@', right);
	buffer_repeat(output->text, ' ', BAR_WIDTH - left_room - right);
	buffer_printf(output->text, " %-9" PRId64 "\n", column_scale(column, count));
}

struct bucket_bounds bucket_bounds(const struct aggregation *aggregation, int64_t label)
{
	int64_t before = bucket_before(aggregation, label),
		after = bucket_after(aggregation, label);
	bool is_mirrored = aggregation->function != AGGREGATE_LQUANTIZE;
	struct bucket_bounds bounds = { is_mirrored && label <= 0 ? before + 1 : label,
					is_mirrored && label < 0 ? label : after - 1 };

	return (struct bucket_bounds){ before == label ? INT64_MIN : bounds.least,
				       after == label ? INT64_MAX : bounds.greatest };
}

void bucket_span_include(struct bucket_span *span, const struct measure *measure)
{
	for (size_t i = 0; i < measure->bucket_count; i++) {
		if (measure->buckets[i].count != 0) {
			span->first = LESSER(span->first, measure->buckets[i].label);
			span->last = GREATER(span->last, measure->buckets[i].label);
		}
	}
}

struct bucket_span bucket_span_widen(struct bucket_span span, const struct aggregation *aggregation)
{
	if (span.first > span.last) {
		int64_t middle = 0;

		if (aggregation->function == AGGREGATE_LQUANTIZE)
			middle = aggregation->low;
		else if (aggregation->function == AGGREGATE_LLQUANTIZE)
			middle = bucket_after(aggregation, 0);
		span = (struct bucket_span){ middle, middle };
	}
	return (struct bucket_span){ bucket_before(aggregation, span.first),
				     bucket_after(aggregation, span.last) };
}

bool bucket_walk_next(struct bucket_walk *walk, struct bucket *bucket)
{
	const struct measure *measure = walk->measure;
	int64_t label = walk->rest.first;

	if (label > walk->rest.last)
		return false;
	*bucket = (struct bucket){ label, 0 };
	for (; walk->index < measure->bucket_count && measure->buckets[walk->index].label <= label;
	     walk->index++)
		if (measure->buckets[walk->index].label == label)
			*bucket = measure->buckets[walk->index];

	walk->rest.first = bucket_after(walk->aggregation, label);
	if (walk->rest.first == label)
		walk->rest = EMPTY_BUCKET_SPAN;
	return true;
}

void histogram_append_label(struct buffer *out, const struct aggregation *aggregation,
			    struct bucket_span span, int64_t label)
{
	bool has_open_ends = aggregation->function != AGGREGATE_QUANTIZE;
	int64_t next = bucket_after(aggregation, label);
	const char *relation = "";

	if (has_open_ends && next == label) {
		relation = ">= ";
	} else if (aggregation->function == AGGREGATE_LQUANTIZE && label < aggregation->low) {
		relation = "< ";
		label = next;
	} else if (has_open_ends && bucket_before(aggregation, label) == label) {
		relation = "<= ";
	} else if (aggregation->function == AGGREGATE_LLQUANTIZE && label == 0 && next > 1) {
		relation = span.first < 0 ? "abs() < " : "< ";
		label = next;
	}
	buffer_printf(out, "%s%" PRId64, relation, label);
}

void histogram_append(const struct output *output, const struct column *column,
		      const struct measure *measure)
{
	struct bucket_span span = EMPTY_BUCKET_SPAN;
	struct bar_scale scale = { 0 };

	for (size_t i = 0; i < measure->bucket_count; i++)
		bar_scale_add(&scale, measure->buckets[i].count);
	bucket_span_include(&span, measure);
	span = bucket_span_widen(span, column->aggregation);

	struct bucket_walk walk = { column->aggregation, measure, span, 0 };
	histogram_append_heading(output->text, "value", LABEL_WIDTH);
	for (struct bucket bucket; bucket_walk_next(&walk, &bucket);) {
		size_t start = output->text->length;

		histogram_append_label(output->text, column->aggregation, span, bucket.label);
		show_padding(output, start, LABEL_WIDTH);
		buffer_append_char(output->text, ' ');
		histogram_append_bar(output, &scale, column, bucket.count);
	}
}
