/* symbols/demangle.h: C++ and Rust symbols as their authors wrote them. */
#pragma once

#include "base/common.h"

struct arena;

/* The spellings of one symbol. For a name that is not mangled, all three are the same pointer. */
struct spellings {
	const char *mangled; /* _ZNK3geo6Square4areaEv */
	const char *full;    /* geo::Square::area() const */
	const char *bare;    /* geo::Square::area */
};

/* The full spelling, in the arena, or `symbol` itself if it is not mangled. */
const char *demangle(struct arena *arena, const char *symbol);

/* Borrows `symbol`. */
struct spellings demangle_spellings(struct arena *arena, const char *symbol);

/*
 * Whether a glob matches any spelling. A name with no parameter list thus matches all overloads,
 * and one with no template arguments all instances.
 */
bool spellings_match(const struct spellings *spellings, const char *pattern);
