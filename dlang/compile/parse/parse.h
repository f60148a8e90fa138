/* dlang/compile/parse/parse.h: what the rest of the compiler asks of the parser. */
#pragma once

#include "dlang/compile/state.h"

/* Adds the source's definitions to the scope, and its clauses to the program. */
struct error *parse_script(struct program *program, struct script *script, struct scope *scope,
			   struct source *source) MUST_CHECK;

/* The type that a prototype or a probe's signature spells, such as "char *"; NULL if none. */
const struct type *parse_spelt_type(struct program *program, struct scope *scope, const char *text);
