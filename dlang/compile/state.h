/*
 * dlang/compile/state.h: the inside of a program, which the stages of the compiler share.
 *
 *	read/   text to tokens
 *	parse/  tokens to definitions, and to a syntax tree for each clause
 *	check/  a syntax tree and a probe's signature to a tree of typed operations
 *	emit/   that tree to bytecode
 */
#pragma once

#include "dlang/catalog.h"
#include "dlang/compile/declared_provider.h"
#include "dlang/compile/parse/syntax.h"
#include "dlang/compile/program.h"
#include "dlang/compile/scope.h"

/* A file or a text that has been parsed. */
struct script {
	size_t number;
	enum script_kind kind;
	bool is_library;             /* it may hold no clauses */
	struct map clause_variables; /* of struct variable_definition; each script has its own */
};

struct parsed_clause {
	struct clause clause;
	struct script *script;
	struct position position; /* of the description */
	const struct syntax *predicate, *statements;

	const struct routine *routine;    /* if it does not depend on the probe */
	struct map routines_by_signature; /* if it does */
};

struct program {
	struct program_setting setting;
	struct arena arena;
	struct catalog catalog;

	struct scope library, globals;
	struct map thread_variables; /* of struct variable_definition */
	struct map aggregations;     /* of struct aggregation_definition */
	const struct translator *last_translator;
	struct declared_provider *providers;

	VECTOR(struct script *) scripts; /* libraries too */
	VECTOR(struct parsed_clause *) clauses;
	VECTOR(struct compiled_routine *) routines;
	size_t given_script_count;
	size_t widening_count;       /* how often a variable has been given a wider type */
	size_t node_count;           /* towards PROGRAM_SIZE_LIMIT */
	struct map loaded_libraries; /* by file name */
	bool *operand_is_used;

	/* The names assigned in statements that could not be checked for want of a probe. */
	struct map untyped_names;

	struct map warned_places; /* by the address of the text */

	VECTOR(const struct type *) foreign_types; /* mentioned before they were defined, if ever */
	bool names_library;                        /* as in libc`environ */
	struct map imported_types;                 /* by native type */

	struct map printables; /* caches printable_of() */
};

struct script *program_add_script(struct program *program, enum script_kind kind, bool is_library);

/* The variables of one of the three scopes, as a script sees them. NULL if there is none. */
struct variable_definition *program_find_variable(struct program *program, struct script *script,
						  enum variable_scope scope, const char *name);
struct variable_definition *program_add_variable(struct program *program, struct script *script,
						 struct variable_definition variable);
