/* dlang/output/printf.h: printf() and printa() with a format. */
#pragma once

#include "base/vector.h"
#include "dlang/format.h"
#include "dlang/output/output.h"

void printf_append(const struct output *output, const struct format *format,
		   const struct value *values, size_t count);

struct text_list {
	VECTOR_FIELDS(const char *);
};

/* Appends the text of each conversion, without the format's own. The texts live in the arena. */
void printf_convert(const struct output *output, const struct datum *datum, struct arena *arena,
		    struct text_list *out);

/* Plain conversions take the keys in turn, and those with @ the columns. */
void printf_append_row(const struct output *output, const struct format *format,
		       const struct rows *rows, const struct row *row);
