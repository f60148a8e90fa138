/* symbols/suffix.h: what compilers append to a function's symbol, as in scale.constprop.0. */
#pragma once

#include "base/common.h"

/* How a body of code is related to the function of the source. Later ones are further from it. */
enum derivation {
	DERIVED_NOT,
	DERIVED_RENAMED, /* f.lto_priv.0: the function itself, under a name that is unique */
	DERIVED_CLONE,   /* f.constprop.0: all of f, for some callers, with other parameters */
	DERIVED_PART,    /* f.part.0: the rest of f, after a beginning that callers have inlined */
};

/* Sets *stem_length to the length of the function's own symbol, which the name starts with. */
enum derivation suffix_parse(const char *name, size_t *stem_length);

/* Whether it is f.cold or f.cold.1: code that the compiler moved out of f, which only f reaches. */
bool suffix_marks_fragment(const char *name);

/*
 * A C++ destructor has up to three variants, whose symbols end in D0Ev, D1Ev and D2Ev: for delete,
 * for a whole object and for a base class. Each may call a later one. Gives the digit, or NULL.
 */
const char *suffix_destructor_variant(const char *stem);

/* Whether the compiler may have dropped the function's result, as it does if no caller uses it. */
bool suffix_may_drop_result(const char *name);
