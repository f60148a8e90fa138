/* dlang/compile/printable.h: a type, described for print(). */
#pragma once

#include "dlang/compile/state.h"
#include "dlang/printable.h"

/* The program owns the result. */
const struct printable *printable_of(struct program *program, const struct type *type);

/* Which of a value's first 64 words are a `char *`, as struct field has it. */
uint64_t printable_text_words(const struct type *type);

/* NULL if the debug information does not define it, or is damaged. */
const struct printable *printable_of_native(struct program *program,
					    const struct native_type *native);

/* NULL unless the type is shown as what it holds. The second also looks behind pointers. */
const struct native_contents *printable_contents(const struct type *type);
const struct native_contents *printable_contents_behind(const struct type *type);
