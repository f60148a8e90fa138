/* dlang/output/text.h: the part of the text format that other formats quote. */
#pragma once

#include "dlang/output/output.h"

/* What the action prints; with `is_bare`, as under -q. */
void text_append_datum(const struct output *output, const struct datum *datum, bool is_bare);

/* How many of the bytes that tracemem() took it shows. */
size_t tracemem_size(const struct datum *datum);
