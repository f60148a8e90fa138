/* dlang/compile/check/builtin.h: the functions of D, each a row in a table. */
#pragma once

#include "dlang/compile/check/checker.h"

/* A call whose arguments suit the prototype and have been converted to it. */
struct builtin_call {
	const struct builtin *builtin;
	struct node_list arguments;
	const struct type *result;
};

#define CALL_RULE(name)                                                                            \
	struct error *name(struct checker *checker, const struct builtin_call *call,               \
			   struct node **out)

struct builtin {
	const char *name;

	/* As for a subroutine. Besides, @ stands for a value of any type and ... for any more. */
	const char *prototype;

	CALL_RULE((*check));
	unsigned code;    /* tells the rows that share a rule apart */
	unsigned effects; /* of enum clause_effect */
};

/* Each table ends with a NULL name. */
extern const struct builtin builtin_actions[], builtin_aggregating_functions[];

void builtin_define(struct scope *scope, struct arena *arena, const struct builtin *builtin);
void builtin_define_facts(struct scope *scope, struct arena *arena);

/* A NODE_RECORD of the values, with *fields describing them as they are. */
struct node *node_record(struct checker *checker, enum action_kind kind, struct node_list values,
			 struct field **fields);

/* format.c */
CALL_RULE(check_printf);
CALL_RULE(check_printa);
CALL_RULE(check_aggregation_merge);

/* Both nodes name aggregations. */
struct error *require_same_keys(struct checker *checker, const struct node *first,
				const struct node *other);

/* aggregation.c: valid until the catalog grows; NULL if there are no keys. */
struct field *cataloged_keys(struct checker *checker,
			     const struct aggregation_definition *aggregation);

/* For the bytes of a value that is to be shown by its type. */
struct field field_to_print(struct checker *checker, const struct type *type);
