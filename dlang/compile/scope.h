/* dlang/compile/scope.h: what the names in a program stand for. */
#pragma once

#include "base/map.h"
#include "dlang/compile/type.h"
#include "dlang/runtime/descriptor.h"

struct builtin;
struct options;
struct syntax;

/* The types of the keys of an associative array or an aggregation, and how they are stored. */
struct key_signature {
	size_t count;
	const struct type **types;
	struct field *fields;
};

struct variable_definition {
	const char *name;
	enum variable_scope scope;
	const struct type *type;
	struct key_signature keys; /* none unless it is an associative array */
	bool is_declared;
	bool began_signed;     /* its first assignment gave it a signed integer type */
	bool holds_negatives;  /* it has been assigned what may be below zero */
	bool may_hold_scratch; /* it has been assigned what may be a pointer into scratch memory */

	/* A variable enters the catalog when code first refers to it. */
	bool is_cataloged;
	uint32_t index;
	size_t last_storer; /* one more than the position of that routine in the program */
};

struct aggregation_definition {
	uint32_t index; /* in the catalog */
	struct key_signature keys;
	uint64_t negative_keys; /* bit N says that key N has been given what may be below zero */
};

struct inline_definition {
	const struct type *type;
	struct parameter_list parameters;
	const struct syntax *body;
	struct scope *scope; /* where the body's names are looked up */
};

struct translator_member {
	struct member member;
	const struct syntax *body;
	const struct translator_member *next;
};

struct translator {
	const struct type *output;
	struct parameter input;
	const struct translator_member *members;
	struct scope *scope;
	const struct translator *previous; /* the one defined before it */
};

enum definition_kind {
	DEFINITION_CONSTANT,
	DEFINITION_VARIABLE,
	DEFINITION_INLINE,
	DEFINITION_FUNCTION,
	DEFINITION_ARGUMENTS, /* args */
};

struct definition {
	enum definition_kind kind;
	uint64_t version; /* of D, that brought it */
	bool yields;      /* DTrace lacks the name, so a script may take it for a variable */
	union {
		struct {
			const struct type *type;
			uint64_t value;
		} constant;
		struct variable_definition *variable;
		const struct inline_definition *expansion;
		const struct builtin *function;
	};
};

/*
 * There are two: the built-in library's, and inside it the scripts'. So a header can define
 * pid_t or O_RDONLY again, and the library goes on seeing its own.
 */
struct scope {
	const struct scope *outer;
	const struct options *options;
	struct map names;       /* of struct definition */
	struct map typedefs;    /* of struct type */
	struct map tags;        /* of struct type */
	struct map spelt_types; /* what parse_spelt_type() has found */
};

void scope_deinit(struct scope *scope);

/* These look in the outer scope too. */
const struct definition *scope_find(const struct scope *scope, const char *name);
const struct type *scope_find_typedef(const struct scope *scope, const char *name);
const struct type *scope_find_tag(const struct scope *scope, const char *name) /* "struct point" */;

/* Drops D` and C`: DTrace keeps the types of scripts and headers in modules of those names. */
const char *name_without_module(const char *name);

/* The name is borrowed. */
struct definition *scope_define(struct scope *scope, struct arena *arena, const char *name,
				struct definition definition);
void scope_define_constant(struct scope *scope, struct arena *arena, const char *name,
			   const struct type *type, uint64_t value);

/* Offers the names of functions, or else all the others. */
void scope_suggest(const struct scope *scope, bool functions, struct suggestions *suggestions);
void scope_suggest_typedefs(const struct scope *scope, struct suggestions *suggestions);

/* "", "self->" or "this->" */
const char *scope_prefix(enum variable_scope scope);
