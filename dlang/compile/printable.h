/* dlang/compile/printable.h: a type, described for print(). */
#pragma once

#include "dlang/compile/state.h"
#include "dlang/printable.h"

/* The program owns the result. */
const struct printable *printable_of(struct program *program, const struct type *type);

/* Which of a value's first 64 words are a `char *`, as struct field has it. */
uint64_t printable_text_words(const struct type *type);
