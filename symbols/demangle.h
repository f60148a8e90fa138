/* symbols/demangle.h: C++ and Rust symbols as their authors wrote them. */
#pragma once

#include "base/common.h"

struct arena;

/* "geo::Square::area() const", in the arena, or `symbol` itself if it is not mangled. */
const char *demangle(struct arena *arena, const char *symbol);

bool symbol_is_mangled(const char *symbol);

bool demangle_is_destructor(const char *symbol);

/* Whether two symbols are spelled alike, as the several constructors made from one are. */
bool demangle_equal(const char *a, const char *b);

/* Whether the text is the symbol to the letter, mangled or in full, as a listing shows it. */
bool demangle_is_exactly(const char *text, const char *symbol);

/*
 * Whether a glob matches the symbol, mangled or not. A name with no parameter list matches all
 * overloads, and one with no template arguments all instances.
 */
bool demangle_matches(const char *pattern, const char *symbol);

/* So many of the glob's first characters stand together in any symbol that it matches. */
size_t demangle_sure_length(const char *pattern);
