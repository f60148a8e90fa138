/* dlang/compile/import.h: the traced program's types, as types of D. */
#pragma once

#include "dlang/compile/state.h"

/* A struct or union arrives incomplete, since it may point to half of the program's types. */
struct error *import_type(struct program *program, const struct native_type *native,
			  const struct type **out) MUST_CHECK;

/*
 * Fills in an imported struct or union, unless the program only declares it. Leaves others alone.
 */
struct error *import_members(struct program *program, const struct type *type) MUST_CHECK;
