/* The walk over an expression, which hands each kind to its rule, and the simplest rules. */
#include <string.h>

#include "dlang/compile/check/checker.h"
#include "dlang/compile/limits.h"
#include "dlang/options.h"

static CHECK_RULE(check_integer)
{
	*out = node_integer(checker, syntax->type, syntax->value);
	return NULL;
}

static CHECK_RULE(check_string)
{
	*out = node_create(checker, NODE_STRING, &type_string);
	(*out)->text = syntax->text;
	checker->node_count += strlen(syntax->text) / sizeof(struct operation);
	return NULL;
}

static uint64_t size_of(const struct checker *checker, const struct type *type,
			const struct node *operand)
{
	if (operand && operand->kind == NODE_STRING)
		return strlen(operand->text) + 1;
	return type->kind == TYPE_STRING ? checker_options(checker)->strsize : type_size(type);
}

static CHECK_RULE(check_measure)
{
	const struct type *type = syntax->type;
	struct node *operand = NULL;

	if (syntax->left && (type = foreign_type_named(checker, syntax->left))) {
		TRY(foreign_settle_type(checker, type));
	} else if (syntax->left) {
		TRY(check_expression(checker, syntax->left, &operand));
		type = operand->type;
		if (operand->kind == NODE_MEMORY && operand->bit_width)
			return error_at(syntax->position, "D_SIZEOF_BITFIELD",
					"a bit-field has no size in bytes");
		if (operand->kind == NODE_TRANSLATION)
			type = operand->is_pointer ? &type_long : operand->translator->output;
	}
	if (!type_is_complete(type))
		return error_at(syntax->position, "D_SIZEOF_TYPE", "the size of %s is unknown%s",
				name_of(checker, type), foreign_absence(checker, type));
	*out = node_integer(checker, &type_unsigned_long,
			    syntax->sign == TOKEN_SIZEOF ? size_of(checker, type, operand)
							 : type_alignment(type));
	return NULL;
}

static CHECK_RULE((*const rules[])) = {
	[SYNTAX_INTEGER] = check_integer,
	[SYNTAX_STRING] = check_string,
	[SYNTAX_NAME] = check_name,
	[SYNTAX_AGGREGATION] = check_aggregation,
	[SYNTAX_CALL] = check_call,
	[SYNTAX_INDEX] = check_index,
	[SYNTAX_MEMBER] = check_member,
	[SYNTAX_UNARY] = check_unary,
	[SYNTAX_STEP] = check_step,
	[SYNTAX_BINARY] = check_binary,
	[SYNTAX_ASSIGN] = check_assign,
	[SYNTAX_UPDATE] = check_update,
	[SYNTAX_CONDITIONAL] = check_conditional,
	[SYNTAX_CAST] = check_cast,
	[SYNTAX_MEASURE] = check_measure,
	[SYNTAX_OFFSETOF] = check_offsetof,
	[SYNTAX_XLATE] = check_xlate,
};

static CHECK_RULE(apply_rule)
{
	TRY(foreign_settle_type(checker, syntax->type));
	TRY(rules[syntax->kind](checker, syntax, out));
	return foreign_settle_type(checker, (*out)->type);
}

/* Inlines can make a short text deep, or double its size at each step, so both are counted here. */
static struct error *check_limits(const struct checker *checker, struct position position)
{
	if (checker->depth >= NESTING_LIMIT)
		return error_too_deep(position);
	if (checker->program->node_count > PROGRAM_SIZE_LIMIT)
		return error_at(position, "D_SYNTAX",
				"by here, the scripts are over the limit of %d operations in all",
				PROGRAM_SIZE_LIMIT);
	return checker->node_count > CLAUSE_SIZE_LIMIT ? error_too_large(position) : NULL;
}

/* A clause that is checked again for another probe has been counted already. */
static void count_towards_program(struct checker *checker, size_t node_count)
{
	if (checker->depth == 0 &&
	    !(checker->clause && checker->clause->routines_by_signature.count))
		checker->program->node_count += node_count;
}

CHECK_RULE(check_expression)
{
	struct position outer = checker->position;
	size_t earlier_nodes = checker->node_count;

	TRY(check_limits(checker, syntax->position));

	/* The library's text is nothing that the user could mend. */
	if (checker->scope->outer || !outer.source)
		checker->position = syntax->position;
	checker->depth++;

	struct error *error = apply_rule(checker, syntax, out);

	checker->depth--;
	checker->position = outer;
	count_towards_program(checker, checker->node_count - earlier_nodes);
	return error;
}

/* A string is held by its address, so one that a later item may assign to is copied first. */
static void copy_strings(struct checker *checker, struct node **first, struct node **end)
{
	for (; first < end; first++)
		if ((*first)->type->kind == TYPE_STRING && (*first)->kind != NODE_STRING)
			*first = node_with_immediate(checker, OP_STRINGOF, &type_string, *first, 0);
}

struct error *check_list(struct checker *checker, const struct syntax *first, struct node_list *out)
{
	size_t count = 0;

	for (const struct syntax *item = first; item; item = item->next)
		count++;
	*out = node_list_create(checker, count);

	struct node **last_assigning = out->items;

	for (struct node **next = out->items; first; first = first->next, next++) {
		size_t earlier_assignments = checker->assignment_count;

		TRY(check_expression(checker, first, next));
		if (checker->assignment_count > earlier_assignments)
			last_assigning = next;
	}
	copy_strings(checker, out->items, last_assigning);
	return NULL;
}

struct error *check_constant(struct environment environment, const struct syntax *syntax,
			     const struct type **type, int64_t *value)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct checker checker = checker_create(environment, &scratch);
	struct node *node = NULL;

	TRY(check_expression(&checker, syntax, &node));
	*type = node_is_constant(node) ? node->type : NULL;
	*value = (int64_t)node->value;
	return NULL;
}

struct error *check_type_of(struct environment environment, const struct syntax *syntax,
			    const struct type **out)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct checker checker = checker_create(environment, &scratch);
	struct node *node = NULL;

	TRY(check_expression(&checker, syntax, &node));
	if (node->type->kind == TYPE_SYMBOLIC || node->type->kind == TYPE_DYNAMIC)
		return error_at(syntax->position, "D_SYNTAX", "a %s has no type that can be named",
				node->type->name);
	*out = node->type;
	return NULL;
}
