/* symbols/dwarf/inlining.h: a quick look for a place where a function has been inlined. */
#pragma once

#include "symbols/dwarf/functions.h"

enum { QUICK_LOOK_ENTRIES = 300000 }; /* about a tenth of a second */

/*
 * Sets *caller to a function that holds an inlined copy of this one, or to NULL. Unlike
 * debug_inlined_copies(), it gives up on a large program before it has read everything.
 */
struct error *debug_function_inlined_in(struct debug_info *info, struct debug_function *function,
					struct debug_function **caller) MUST_CHECK;

/* Whether the file itself has DWARF or, if `may_be_separate`, a debug file on this machine does. */
bool debug_info_is_local(struct object *object, bool may_be_separate);

/* Whether it is local, and so small that nobody notices the time it takes to read it all. */
bool debug_info_is_small(struct object *object, bool may_be_separate);
