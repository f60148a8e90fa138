/* dlang/output/print.h: a value shown by its type, member by member. */
#pragma once

#include "dlang/output/output.h"

/* As print() has it: a line for each item, cut at printsize. */
void print_append(const struct output *output, const struct value *value);

/* On one line, without the names of types. */
void print_append_brief(const struct output *output, const struct value *value);
