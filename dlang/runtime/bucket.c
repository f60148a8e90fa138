/* quantize() and llquantize() work on a value's magnitude, and mirror their buckets below 0. */
#include "dlang/runtime/bucket.h"

#include "dlang/runtime/bytes.h"

#define LARGEST_POWER_OF_TWO (1ULL << 62)

/* The magnitudes that share a bucket. The last bucket ends where it starts. */
static struct range power_of_two_bucket(uint64_t magnitude)
{
	if (magnitude >= LARGEST_POWER_OF_TWO)
		return (struct range){ LARGEST_POWER_OF_TWO, LARGEST_POWER_OF_TWO };
	if (magnitude == 0)
		return (struct range){ 0, 1 };

	uint64_t start = 1ULL << (63 - __builtin_clzll(magnitude));
	return (struct range){ start, 2 * start };
}

static struct range log_linear_bucket(const struct aggregation *aggregation, uint64_t magnitude)
{
	uint64_t power = 1;

	for (int32_t order = 0; order < aggregation->low; order++)
		power *= aggregation->factor;
	if (magnitude < power)
		return (struct range){ 0, power };

	for (int32_t order = aggregation->low; order <= aggregation->high; order++) {
		uint64_t next_power = power * aggregation->factor;

		if (magnitude < next_power) {
			uint64_t width = GREATER(next_power / aggregation->step, 1);
			uint64_t start = magnitude - magnitude % width;

			return (struct range){ GREATER(start, power),
					       LESSER(start + width, next_power) };
		}
		power = next_power;
	}
	return (struct range){ power, power };
}

static struct range mirrored_bucket(const struct aggregation *aggregation, int64_t value)
{
	return aggregation->function == AGGREGATE_QUANTIZE
		       ? power_of_two_bucket(magnitude_of(value))
		       : log_linear_bucket(aggregation, magnitude_of(value));
}

static int64_t linear_bucket(const struct aggregation *aggregation, int64_t value)
{
	int64_t low = aggregation->low;

	if (value < low)
		return low - 1;
	value = LESSER(value, aggregation->high);
	return value - (value - low) % aggregation->step;
}

int64_t bucket_of(const struct aggregation *aggregation, int64_t value)
{
	if (aggregation->function == AGGREGATE_LQUANTIZE)
		return linear_bucket(aggregation, value);

	int64_t start = (int64_t)mirrored_bucket(aggregation, value).start;
	return value < 0 ? -start : start;
}

int64_t bucket_after(const struct aggregation *aggregation, int64_t label)
{
	if (aggregation->function == AGGREGATE_LQUANTIZE)
		return label < aggregation->low
			       ? aggregation->low
			       : linear_bucket(aggregation, label + aggregation->step);
	return label < 0 ? bucket_of(aggregation, label + 1)
			 : (int64_t)mirrored_bucket(aggregation, label).end;
}

int64_t bucket_before(const struct aggregation *aggregation, int64_t label)
{
	if (aggregation->function == AGGREGATE_LQUANTIZE)
		return linear_bucket(aggregation, label - 1);
	return -bucket_after(aggregation, -label);
}
