/* dlang/compile/check/check.h: what the rest of the compiler asks of the type checker. */
#pragma once

#include "dlang/compile/check/node.h"
#include "dlang/compile/state.h"

/* Where an expression stands, which decides what its names mean. */
struct environment {
	struct program *program;
	struct script *script;
	struct scope *scope;
};

struct checked_clause {
	struct node *predicate; /* NULL if there is none */
	struct node *body;
	bool uses_signature; /* another probe needs another check */
	bool is_partial;     /* for want of a probe, not all of it was checked; there is no tree */
	bool is_destructive;
};

/* The probe may be NULL. The tree lives in `scratch`. */
struct error *check_clause(struct program *program, const struct parsed_clause *clause,
			   const struct probe *probe, struct arena *scratch,
			   struct checked_clause *out) MUST_CHECK;

/* The struct or union that an expression of a clause is or points to, or NULL. */
const struct type *check_record_of(struct program *program, const struct parsed_clause *clause,
				   const struct probe *probe, const struct syntax *syntax);

/* Gives 64 bits to the integers that are assigned something whose type only a later probe tells. */
void widen_untyped_variables(struct program *program);

/* *type is NULL if the expression is no integer constant. */
struct error *check_constant(struct environment environment, const struct syntax *syntax,
			     const struct type **type, int64_t *value) MUST_CHECK;
struct error *check_type_of(struct environment environment, const struct syntax *syntax,
			    const struct type **out) MUST_CHECK;

/* Gives what the inline's name is to stand for: a constant, or else the inline itself. */
struct error *check_inline(struct environment environment,
			   const struct inline_definition *expansion,
			   struct definition *out) MUST_CHECK;
struct error *check_translator_member(struct environment environment,
				      const struct translator *translator,
				      const struct translator_member *member) MUST_CHECK;

/* The member that `name`'s text names, or an error with this tag. */
struct error *check_find_member(struct arena *arena, const struct type *record,
				const struct syntax *name, const char *tag,
				struct member *out) MUST_CHECK;

struct key_signature keys_of_parameters(struct arena *arena, struct parameter_list parameters);

/* Defines the names of the actions, aggregating functions and subroutines. */
void builtins_define(struct scope *scope, struct arena *arena);

/* "RESULT (PARAMETERS)", or NULL for a function that exists only to be refused. */
const char *builtin_prototype(const struct builtin *builtin);
const char *builtin_aggregating_name(enum aggregating_function function);

/* The name under which builtins.d asks for what an OP_FACT or OP_TEXT_FACT gives. */
const char *builtin_fact_name(enum opcode opcode, unsigned code);
