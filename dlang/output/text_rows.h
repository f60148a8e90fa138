/* dlang/output/text_rows.h: the layouts of aggregations that have no format. */
#pragma once

#include "dlang/output/output.h"

void text_rows_append(const struct output *output, const struct rows *rows);
