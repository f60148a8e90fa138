/*
 * dlang/runtime/bucket.h: the buckets of quantize(), lquantize() and llquantize().
 *
 * A bucket is known by its label: of the values in it, the one nearest to 0, or for lquantize() the
 * lowest. The bucket for values below lquantize()'s range is labelled low - 1.
 */
#pragma once

#include "dlang/runtime/descriptor.h"

static inline bool aggregation_is_histogram(const struct aggregation *aggregation)
{
	return aggregation->function >= AGGREGATE_QUANTIZE;
}

int64_t bucket_of(const struct aggregation *aggregation, int64_t value);

/* At either end, these give the same bucket again. */
int64_t bucket_after(const struct aggregation *aggregation, int64_t label);
int64_t bucket_before(const struct aggregation *aggregation, int64_t label);
