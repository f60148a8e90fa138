/* dlang/output/printf.h: printf() and printa() with a format. */
#pragma once

#include "dlang/format.h"
#include "dlang/output/output.h"

void printf_append(const struct output *output, const struct format *format,
		   const struct value *values, size_t count);

/* Plain conversions take the keys in turn, and those with @ the columns. */
void printf_append_row(const struct output *output, const struct format *format,
		       const struct rows *rows, const struct row *row);
