/* dlang/compile/printable.h: a type, described for print(). */
#pragma once

#include "dlang/compile/state.h"
#include "dlang/printable.h"

/* The program owns the result. */
const struct printable *printable_of(struct program *program, const struct type *type);
