/*
 * symbols/dwarf/names.h: what a program declares outside its functions, by name.
 *
 * A name may be given with its namespaces or without. *out is NULL if there is no such thing.
 */
#pragma once

#include "base/native_type.h"
#include "symbols/dwarf/functions.h"

/* Each source file may have a static variable or a struct of its own under one name. */
struct name_query {
	const char *name;
	struct debug_function *near; /* the file that has this function counts first; may be NULL */

	/* The rest is filled in. */
	bool is_ambiguous;
	bool is_guessed; /* neither `near` nor an exported definition has settled it */
	struct source_position position; /* of the one that was taken, if it is ambiguous */
};

/* `kind` is that of a struct, union or enum; NATIVE_TYPEDEF asks for a name with no keyword. */
struct error *debug_type_named(struct debug_info *info, enum native_kind kind,
			       struct name_query *query, const struct native_type **out) MUST_CHECK;

/* Gives the enum that has it. */
struct error *debug_enumerator_named(struct debug_info *info, struct name_query *query,
				     const struct native_type **out, int64_t *value) MUST_CHECK;

struct error *debug_global_named(struct debug_info *info, struct name_query *query,
				 const struct debug_variable **out) MUST_CHECK;

/* A C function as its callers declare it: all that is known of one written in assembler. */
struct error *debug_prototype_named(struct debug_info *info, const char *name,
				    struct debug_function **out) MUST_CHECK;
