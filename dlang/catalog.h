/*
 * dlang/catalog.h: all that a program's routines refer to by index.
 *
 * The compiler adds to it, also in the middle of a run, and the session reads it. A zeroed catalog
 * is empty and ready. It borrows whatever its descriptors point to. Until the session begins, the
 * compiler may amend a descriptor in place, but for a variable's scope, kind, keys and size.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "dlang/runtime/bytecode.h"
#include "dlang/runtime/descriptor.h"

/* The most bytes that the variables without keys of one scope may take together. */
enum { CATALOG_SCOPE_LIMIT = 64 << 20 };

struct catalog {
	struct buffer constants;
	VECTOR(struct field) fields;
	VECTOR(struct variable) variables;
	VECTOR(struct aggregation) aggregations; /* the compiler pushes them as they first appear */
	VECTOR(struct action) actions;           /* the compiler pushes them */

	bool is_destructive;       /* the compiler sets it */
	bool takes_stacks;         /* the same: some clause calls ustack() or the like */
	bool reads_script_frames;  /* the same: some clause calls jstack() or the like */
	bool points_into_globals;  /* some routine may leave such a pointer in a variable */
	bool speculates;           /* some routine calls speculation() */
	bool has_thread_variables; /* self-> */
	uint32_t scope_sizes[SCOPE_CLAUSE + 1];
};

void catalog_deinit(struct catalog *catalog);

/* Gives the offset for OP_CONSTANT. A string needs its NUL; the runtime cuts it to strsize. */
uint32_t catalog_add_constant(struct catalog *catalog, const void *bytes, size_t size);

struct tuple catalog_add_tuple(struct catalog *catalog, const struct field *fields, size_t count);

/* False if the variable would take its scope past the limit. */
bool catalog_add_variable(struct catalog *catalog, struct variable variable, uint64_t strsize,
			  uint32_t *index);

/* Whether any variable of the scope has keys. */
bool catalog_has_elements(const struct catalog *catalog, enum variable_scope scope);

/* Whether there is any self-> or this-> variable. */
bool catalog_has_locals(const struct catalog *catalog);

/* What an action's record acts on when it is played. The agent may make only the first kind. */
enum action_reach {
	REACH_OUTPUT,  /* it only shows its values */
	REACH_SESSION, /* it reads or changes aggregations, options or the output file */
	REACH_OUTSIDE, /* system() and freopen(), which act with the tracer's rights */
};

enum action_reach action_reach(const struct action *action);

/* Whether a REACH_OUTSIDE action is given values. */
bool catalog_lets_values_reach_outside(const struct catalog *catalog);

/* Completes a routine whose code is final. Again if one of its variables comes to be passed on. */
void catalog_survey_routine(struct catalog *catalog, struct routine *routine);
