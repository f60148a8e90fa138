/* tracer/providers/stripped.h: the functions of a module that has lost most of its symbols. */
#pragma once

#include "base/vector.h"

struct buffer;
struct match;
struct object;

/* Asks debuginfod for the symbols of match->module, if the description may need them. */
void stripped_fetch_symbols(const struct match *match);

/* Tells the user if a glob is about to miss most of the functions of match->module. */
void stripped_warn_of_glob(const struct match *match);

/* Appends how few functions have names, and what to do about it. */
void stripped_describe(struct object *object, const char *name, struct buffer *out);

/* Where the functions that have no symbol begin, as linked. */
void stripped_list_unnamed(struct object *object, struct address_list *out);
