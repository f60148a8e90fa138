/* symbols/search.h: binary search in a table that is sorted by an address. */
#pragma once

#include "base/common.h"

/* How many items of the vector have `key` at or below the address. */
#define COUNT_UP_TO(vector, key, address)                                                          \
	({                                                                                         \
		size_t low_ = 0;                                                                   \
		for (size_t high_ = (vector)->count; low_ < high_;) {                              \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			if ((vector)->items[middle_].key <= (address))                             \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})
