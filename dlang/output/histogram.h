/* dlang/output/histogram.h: distributions as bars of @, and the parts that other layouts share. */
#pragma once

#include "dlang/output/output.h"

/* A newline, the heading, and a line for each bucket. */
void histogram_append(const struct output *output, const struct column *column,
		      const struct measure *measure);

/* The heading, from its leading newline. */
void histogram_append_heading(struct buffer *out, const char *title, int title_width);

/* What bars are measured against. Start with zeros and add each count. */
struct bar_scale {
	long double total, largest;
	bool has_positive, has_negative;
};

void bar_scale_add(struct bar_scale *scale, int64_t count);

/* What a full bar stands for. */
long double bar_scale_whole(const struct bar_scale *scale, const struct options *options);

/* The bar, the count and a newline. */
void histogram_append_bar(const struct output *output, const struct bar_scale *scale,
			  const struct column *column, int64_t count);

/* The values that fall into a bucket, both ends included. */
struct bucket_bounds {
	int64_t least, greatest;
};

struct bucket_bounds bucket_bounds(const struct aggregation *aggregation, int64_t label);

/* Buckets from one label to another, both included. It is empty while first > last. */
struct bucket_span {
	int64_t first, last;
};

#define EMPTY_BUCKET_SPAN ((struct bucket_span){ INT64_MAX, INT64_MIN })

/* Makes it cover the buckets whose count is not 0. */
void bucket_span_include(struct bucket_span *span, const struct measure *measure);

/* Adds a bucket at each end. An empty span becomes the three buckets that stand for nothing. */
struct bucket_span bucket_span_widen(struct bucket_span span,
				     const struct aggregation *aggregation);

/* Visits each bucket of a span, used or not. */
struct bucket_walk {
	const struct aggregation *aggregation;
	const struct measure *measure;
	struct bucket_span rest;
	size_t index;
};

bool bucket_walk_next(struct bucket_walk *walk, struct bucket *bucket);

/* `span` is what is shown with it. */
void histogram_append_label(struct buffer *out, const struct aggregation *aggregation,
			    struct bucket_span span, int64_t label);
