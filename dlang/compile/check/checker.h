/* dlang/compile/check/checker.h: the type checker, as its own files see it. */
#pragma once

#include "dlang/compile/check/check.h"

/* An inline's parameter or a translator's input. */
struct binding {
	const char *name;
	struct node *value;
	const struct binding *next;
};

/* What a clause has done so far, which limits what it may do next. */
enum clause_effect {
	EFFECT_RECORD = 1 << 0,
	EFFECT_AGGREGATE = 1 << 1,
	EFFECT_SPECULATE = 1 << 2,
	EFFECT_COMMIT = 1 << 3,
	EFFECT_DESTROY = 1 << 4,
	EFFECT_EXIT = 1 << 5,
};

struct checker {
	struct program *program;
	struct script *script;
	struct scope *scope;
	const struct binding *bindings;
	const struct parsed_clause *clause; /* NULL in a declaration */
	const struct probe *probe;          /* NULL if there is none yet */
	struct arena *scratch;              /* for nodes; types and descriptors outlast it */

	struct position position;            /* of the current expression */
	const struct syntax *string_operand; /* for advice: what a string is being compared with */
	unsigned depth, argument_depth;
	size_t node_count, assignment_count;
	unsigned effects;
	bool uses_signature, is_partial; /* as in struct checked_clause */

	/* Why the last error arose, if it is one that the caller can get round. */
	bool lacks_probe, met_undefined;
};

/* node.c */

struct checker checker_create(struct environment environment, struct arena *scratch);
const struct options *checker_options(const struct checker *checker);
const char *name_of(const struct checker *checker, const struct type *type);
const struct type *pointer_to(const struct checker *checker, const struct type *target);

struct node *node_create(struct checker *checker, enum node_kind kind, const struct type *type);
struct node *node_integer(struct checker *checker, const struct type *type, uint64_t value);
struct node *node_memory(struct checker *checker, const struct type *type, struct node *base,
			 uint64_t offset);
struct node_list node_list_create(struct checker *checker, size_t count);

/* Folds if it can. Either operand may be NULL. */
struct node *node_operation(struct checker *checker, enum opcode opcode, const struct type *type,
			    struct node *left, struct node *right);
struct node *node_with_immediate(struct checker *checker, enum opcode opcode,
				 const struct type *type, struct node *operand, uint64_t immediate);

/* The same value under another type, and no lvalue. */
struct node *node_retype(struct checker *checker, struct node *node, const struct type *type);

/*
 * To use a value more than once: node_hold() gives a node that stands for it, and node_release()
 * wraps the expression in which that node is used.
 */
struct node *node_hold(struct checker *checker, struct node *value);
struct node *node_release(struct checker *checker, const struct node *held, struct node *body);

bool node_is_constant(const struct node *node); /* of an integer type */
bool node_is_null(const struct node *node);     /* 0 or (void *)0 */

/* convert.c */

bool is_assignable(const struct node *node, const struct type *type);
bool pointers_are_compatible(const struct type *a, const struct type *b);

/* C's integer promotion, and its usual arithmetic conversions. */
const struct type *promoted_type(const struct node *node);
const struct type *common_integer_type(const struct node *left, const struct node *right);

/* Whether an expression of this type keeps all 64 bits until it is stored or cast. */
bool type_is_computed_wide(const struct type *type);

/* Cuts a result of 64 bits down to the type. */
struct node *narrow(struct checker *checker, struct node *node, const struct type *type);
struct node *convert_scalar(struct checker *checker, struct node *node, const struct type *type);
struct node *convert_to_string(struct checker *checker, struct node *node);

/* To the common type of an operator's operands, which cuts no int. */
struct node *convert_operand(struct checker *checker, struct node *node, const struct type *type);

/* An array as a pointer to its first element; anything else as it is. */
struct node *decay(struct checker *checker, struct node *node);

/* An array of plain char as a string; anything else as it is. */
struct node *characters_as_string(struct checker *checker, struct node *node);

/* The node must be assignable to the type. */
struct error *convert(struct checker *checker, struct node **node,
		      const struct type *type) MUST_CHECK;

/* contents.c */

/* Whether it is a string or a container of the traced program's, or leads to one by pointers. */
bool has_contents(const struct type *type);
bool has_text_contents(const struct type *type);

struct node *contents_as_string(struct checker *checker, struct node *node);

/* A container, or a reference to text, as a string; anything else as it is. */
struct node *container_as_string(struct checker *checker, struct node *node);

/* expression.c and the rules that it dispatches to */

#define CHECK_RULE(name)                                                                           \
	struct error *name(struct checker *checker, const struct syntax *syntax, struct node **out)

CHECK_RULE(check_expression) MUST_CHECK;
CHECK_RULE(check_name);
CHECK_RULE(check_index);
CHECK_RULE(check_member);
CHECK_RULE(check_dereference);
CHECK_RULE(check_address_of);
CHECK_RULE(check_offsetof);
CHECK_RULE(check_unary);
CHECK_RULE(check_binary);
CHECK_RULE(check_conditional);
CHECK_RULE(check_cast);
CHECK_RULE(check_assign);
CHECK_RULE(check_update);
CHECK_RULE(check_step);
CHECK_RULE(check_call);
CHECK_RULE(check_xlate);
CHECK_RULE(check_aggregation);
CHECK_RULE(check_aggregate);

struct error *check_list(struct checker *checker, const struct syntax *first,
			 struct node_list *out) MUST_CHECK;

/* operator.c: arithmetic, shifts and bitwise operators on checked operands. */
struct error *apply_arithmetic(struct checker *checker, enum token_kind sign, struct node *left,
			       struct node *right, struct node **out) MUST_CHECK;

/* Folds if it can. `right` may be NULL. */
struct node *node_conditional(struct checker *checker, struct node *condition, struct node *left,
			      struct node *right);

/* access.c */

const struct type *pointee_of(const struct checker *checker, const struct type *pointer);
struct node *scale_index(struct checker *checker, struct node *index, uint64_t stride);

/* An error if this is what curthread points to. */
struct error *refuse_kernel_thread(struct checker *checker, const struct type *pointee) MUST_CHECK;

struct error *select_member(struct checker *checker, struct node *base, const struct member *member,
			    struct node **out) MUST_CHECK;
struct error *index_value(struct checker *checker, struct node *base, const struct syntax *indices,
			  struct node **out) MUST_CHECK;

/* name.c */

/* If `target` is a name, with or without keys, that stands for nothing yet: that name. */
const struct syntax *undefined_target(struct checker *checker, const struct syntax *target);
struct error *define_variable(struct checker *checker, const struct syntax *target,
			      const struct type *type, struct node **out) MUST_CHECK;

struct error *explain_undefined(struct checker *checker, const struct syntax *name,
				const char *tag) MUST_CHECK;

/* An error if the name lacks a type only because its assignment could not be checked. */
struct error *explain_untyped(struct checker *checker, const struct syntax *name) MUST_CHECK;

/* argument.c: args[index] */
struct error *check_probe_argument(struct checker *checker, const struct syntax *index,
				   struct node **out) MUST_CHECK;

/* bases.c: moves an object and its type to the virtual base that has a member, if one has. */
struct error *enter_virtual_base(struct checker *checker, const char *name, struct node **object,
				 const struct type **record) MUST_CHECK;

/* foreign.c: what belongs to the traced program. */

/* Finds out what a type, which may be NULL, means, and the size of what it points to. */
struct error *foreign_settle_type(struct checker *checker, const struct type *type) MUST_CHECK;

/* For the error about an incomplete type: "; REASON", or "". */
const char *foreign_absence(struct checker *checker, const struct type *type);

/* NULL unless the expression is a name that the script lacks, and a type in the program. */
const struct type *foreign_type_named(struct checker *checker, const struct syntax *name);

/* A global or an enumerator. *out is NULL, with no error, for a plain name that is neither. */
CHECK_RULE(check_foreign_name);

/* The operand of &, if it is a function or a symbol that has no type. Otherwise *out is NULL. */
CHECK_RULE(check_foreign_address);

/* args.NAME and locals.NAME */
bool is_foreign_member(const struct checker *checker, const struct syntax *syntax);
CHECK_RULE(check_foreign_member);

/* By its name, or if that is NULL by its index. */
struct error *check_foreign_argument(struct checker *checker, uint64_t index, const char *name,
				     struct node **out) MUST_CHECK;

/* For advice: "args.", "locals." or "a.out`" if the program has such a variable, and which kind. */
const char *foreign_prefix_of(struct checker *checker, const char *name, const char **meaning);
bool foreign_has_symbol(struct checker *checker, const char *name);

/* Whether the probe stands in a function whose parameters are not known. */
bool foreign_lacks_parameters(struct checker *checker);

/* Replaces the record of an empty body by one with the parameters or result, if they are known. */
void foreign_add_flow_values(struct checker *checker, struct node **record);

/* key.c */

struct field field_of(const struct node *node);
struct error *check_keys(struct checker *checker, const struct syntax *first,
			 struct node_list *out) MUST_CHECK;
struct key_signature keys_of_nodes(struct arena *arena, struct node_list keys);

/* Converts the keys to the signature's types, but integers only if `is_declared`. */
struct error *match_keys(struct checker *checker, const char *name,
			 const struct key_signature *signature, bool is_declared,
			 struct node_list keys) MUST_CHECK;

/* expand.c */

struct error *expand_inline(struct checker *checker, const char *name,
			    const struct inline_definition *expansion,
			    const struct syntax *arguments, struct node **out) MUST_CHECK;

/* NULL if no translator gives this struct, or this pointer to one, from the input. */
struct node *translate(struct checker *checker, const struct type *type, struct node *input);
struct error *translate_member(struct checker *checker, const struct node *translation,
			       const struct syntax *name, struct node **out) MUST_CHECK;

/* Builds the whole struct in temporary memory. */
struct error *translate_whole(struct checker *checker, struct node **translation) MUST_CHECK;

/* clause.c: fails if the clause has done something that this may not follow. */
struct error *note_effects(struct checker *checker, unsigned effects) MUST_CHECK;

/* widen.c */

bool may_be_negative(const struct node *node);

/* The type that is to replace `present`, or that one. `holds_negatives` tells of any value. */
const struct type *widen_type(const struct type *present, const struct type *given,
			      bool holds_negatives);
void widen_variable(struct program *program, struct variable_definition *variable,
		    const struct type *given);

/* assign.c */
bool may_point_to_scratch(const struct node *node);
struct error *assign_value(struct checker *checker, struct node *target, struct node *value,
			   struct node **out) MUST_CHECK;
