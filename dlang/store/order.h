/* dlang/store/order.h: the order in which the rows of aggregations are printed and truncated. */
#pragma once

#include "dlang/store/rows.h"

struct row_order {
	bool by_key, is_reversed;
	size_t first_key, first_column; /* 0 if out of range */
};

void rows_sort(struct rows *rows, struct row_order order);
