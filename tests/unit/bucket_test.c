/* The buckets of each kind of histogram cover every value once. */
#include "dlang/output/histogram.h"
#include "dlang/runtime/bucket.h"
#include "tests/unit/support/unit.h"

static const struct {
	struct aggregation aggregation;
	size_t bucket_count;
} cases[] = {
	{ { .function = AGGREGATE_QUANTIZE }, 127 },
	{ { .function = AGGREGATE_LQUANTIZE, .low = -10, .high = 12, .step = 5 }, 6 },
	{ { .function = AGGREGATE_LQUANTIZE, .low = INT32_MAX - 2, .high = INT32_MAX, .step = 1 },
	  4 },
	{ { .function = AGGREGATE_LLQUANTIZE, .factor = 10, .low = 0, .high = 1, .step = 20 }, 57 },
	{ { .function = AGGREGATE_LLQUANTIZE, .factor = 10, .low = 2, .high = 3, .step = 5 }, 23 },
	{ { .function = AGGREGATE_LLQUANTIZE, .factor = 2, .low = 0, .high = 61, .step = 2 }, 127 },
};

static size_t walk_buckets(const struct aggregation *aggregation)
{
	int64_t label = bucket_of(aggregation, INT64_MIN), least = INT64_MIN;

	for (size_t count = 1;; count++) {
		struct bucket_bounds bounds = bucket_bounds(aggregation, label);

		assert_int_equal(bounds.least, least);
		assert_int_equal(bucket_of(aggregation, bounds.least), label);
		assert_int_equal(bucket_of(aggregation, bounds.greatest), label);
		if (bounds.greatest == INT64_MAX)
			return count;

		assert_int_equal(bucket_before(aggregation, bucket_after(aggregation, label)),
				 label);
		label = bucket_after(aggregation, label);
		least = bounds.greatest + 1;
	}
}

static void buckets_adjoin_from_the_least_value_to_the_greatest(UNUSED void **state)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(walk_buckets(&cases[i].aggregation), cases[i].bucket_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buckets_adjoin_from_the_least_value_to_the_greatest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
