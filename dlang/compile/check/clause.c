/* Statements and whole clauses. */
#include "dlang/compile/check/advice.h"
#include "dlang/compile/check/builtin.h"
#include "dlang/options.h"

static const struct conflict {
	enum clause_effect later, earlier;
	const char *tag, *text;
} conflicts[] = {
	{ EFFECT_SPECULATE, EFFECT_SPECULATE, "D_SPEC_SPEC",
	  "speculate() cannot follow speculate()" },
	{ EFFECT_SPECULATE, EFFECT_COMMIT, "D_SPEC_COMM", "speculate() cannot follow commit()" },
	{ EFFECT_SPECULATE, EFFECT_RECORD | EFFECT_AGGREGATE, "D_SPEC_DREC",
	  "speculate() cannot follow recording or aggregating" },
	{ EFFECT_COMMIT, EFFECT_RECORD | EFFECT_AGGREGATE, "D_COMM_DREC",
	  "commit() cannot follow recording or aggregating" },
	{ EFFECT_AGGREGATE, EFFECT_COMMIT, "D_AGG_COMM", "aggregating cannot follow commit()" },
	{ EFFECT_AGGREGATE, EFFECT_SPECULATE, "D_AGG_SPEC",
	  "aggregating cannot follow speculate()" },
	{ EFFECT_DESTROY, EFFECT_SPECULATE, "D_ACT_SPEC",
	  "a destructive action cannot follow speculate()" },
	{ EFFECT_EXIT, EFFECT_SPECULATE, "D_EXIT_SPEC", "exit() cannot follow speculate()" },
	{ EFFECT_RECORD, EFFECT_COMMIT, "D_DREC_COMM", "recording cannot follow commit()" },
};

struct error *note_effects(struct checker *checker, unsigned effects)
{
	for (const struct conflict *rule = conflicts; rule < conflicts + COUNT_OF(conflicts);
	     rule++)
		if ((effects & rule->later) && (checker->effects & rule->earlier))
			return error_at(checker->position, rule->tag, "%s in one clause",
					rule->text);
	checker->effects |= effects;
	return NULL;
}

static struct error *check_statements(struct checker *checker, const struct syntax *first,
				      struct node **out);

static struct error *check_scalar(struct checker *checker, const struct syntax *syntax,
				  struct node **out)
{
	TRY(check_expression(checker, syntax, out));
	if (!type_is_scalar((*out)->type))
		return error_at(syntax->position, "D_PRED_SCALAR",
				"a condition must be an integer or a pointer, not %s%s",
				name_of(checker, (*out)->type),
				(*out)->type->kind == TYPE_STRING ? "; compare it with NULL or \"\""
								  : "");
	return NULL;
}

static struct error *check_condition(struct checker *checker, const struct syntax *syntax,
				     struct node **out)
{
	struct error *error = check_scalar(checker, syntax, out);

	return syntax->kind == SYNTAX_ASSIGN ? advise_on_assigning_condition(checker, syntax, error)
					     : error;
}

/*
 * With no probe, a statement that needs args[] is passed over. What it would have defined is noted,
 * so that the statements that use it are passed over too.
 */
static struct error *excuse(struct checker *checker, const struct syntax *statement,
			    struct error *error)
{
	if (!error || !checker->lacks_probe)
		return error;
	error_free(error);
	checker->lacks_probe = false;
	checker->is_partial = true;
	for (; statement->kind == SYNTAX_ASSIGN || statement->kind == SYNTAX_UPDATE ||
	       statement->kind == SYNTAX_STEP;
	     statement = statement->right ? statement->right : statement->left) {
		const struct syntax *target = statement->left;

		if (target->kind == SYNTAX_INDEX)
			target = target->left;
		if (target->kind == SYNTAX_NAME || target->kind == SYNTAX_AGGREGATION)
			map_put_name(&checker->program->untyped_names, target->text,
				     checker->program);
	}
	return NULL;
}

/* Each branch follows only what came before the if. */
static struct error *check_if(struct checker *checker, const struct syntax *syntax,
			      struct node **out)
{
	struct node *condition = node_integer(checker, &type_int, 0), *left = NULL, *right = NULL;
	unsigned before = checker->effects;

	TRY(excuse(checker, syntax->condition,
		   check_condition(checker, syntax->condition, &condition)));
	TRY(check_statements(checker, syntax->left, &left));

	unsigned in_left = checker->effects;

	checker->effects = before;
	if (syntax->right)
		TRY(check_statements(checker, syntax->right, &right));
	checker->effects |= in_left;
	*out = checker->is_partial ? NULL : node_conditional(checker, condition, left, right);
	return NULL;
}

static struct error *check_statement(struct checker *checker, const struct syntax *syntax,
				     struct node **out)
{
	checker->position = syntax->position;
	if (syntax->kind == SYNTAX_IF)
		return check_if(checker, syntax, out);

	TRY(check_expression(checker, syntax, out));
	if ((*out)->kind == NODE_AGGREGATION)
		return error_at(syntax->position, "D_AGG_NULL",
				"this does nothing; assign a function such as count() to it");
	if ((*out)->kind == NODE_AGGREGATING)
		return error_at(syntax->position, "D_CG_EXPR",
				"this needs an aggregation to be assigned to: @name = %s(...)",
				builtin_aggregating_name((*out)->function.function));
	if ((*out)->type->kind == TYPE_DYNAMIC)
		return error_at(syntax->position, "D_CG_DYN",
				"this does nothing; choose a member of it");
	if ((*out)->kind != NODE_SYMBOLIC)
		return NULL;

	struct node_list value = node_list_create(checker, 1);

	value.items[0] = *out;
	*out = node_record(checker, ACTION_TRACE, value, NULL);
	return note_effects(checker, EFFECT_RECORD);
}

static struct error *check_statements(struct checker *checker, const struct syntax *first,
				      struct node **out)
{
	size_t count = 0;

	for (const struct syntax *statement = first; statement; statement = statement->next)
		count++;
	*out = node_create(checker, NODE_SEQUENCE, &type_void);
	(*out)->list = node_list_create(checker, count);
	for (struct node **next = (*out)->list.items; first; first = first->next)
		TRY(excuse(checker, first, check_statement(checker, first, next++)));
	return NULL;
}

static struct error *check_body(struct checker *checker, struct checked_clause *out)
{
	checker->effects = 0;
	if (checker->clause->statements)
		return check_statements(checker, checker->clause->statements, &out->body);
	out->body = node_record(checker, ACTION_DEFAULT, (struct node_list){ 0 }, NULL);
	if (checker_options(checker)->flowargs)
		foreign_add_flow_values(checker, &out->body);
	return NULL;
}

static struct error *check_predicate(struct checker *checker, struct checked_clause *out)
{
	const struct syntax *predicate = checker->clause->predicate;

	if (!predicate)
		return NULL;
	return excuse(checker, predicate, check_condition(checker, predicate, &out->predicate));
}

/*
 * A variable gets its type from its first assignment, and /!self->t/ { self->t = 1; } reads it
 * before that. So the body comes first, unless it needs a variable that the predicate makes.
 */
static struct error *check_in_either_order(struct checker *checker, struct checked_clause *out)
{
	struct error *body_error = check_body(checker, out);

	if (!body_error)
		return check_predicate(checker, out);
	if (!checker->met_undefined || !checker->clause->predicate)
		return body_error;
	error_free(body_error);

	struct error *predicate_error = check_predicate(checker, out);

	body_error = check_body(checker, out);
	if (!body_error)
		return predicate_error;
	error_free(predicate_error);
	return body_error;
}

static struct checker checker_for(struct program *program, const struct parsed_clause *clause,
				  const struct probe *probe, struct arena *scratch)
{
	struct checker checker = checker_create(
		(struct environment){ program, clause->script, &program->globals }, scratch);

	checker.clause = clause;
	checker.probe = probe;
	checker.position = clause->position;
	return checker;
}

const struct type *check_record_of(struct program *program, const struct parsed_clause *clause,
				   const struct probe *probe, const struct syntax *syntax)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct checker checker = checker_for(program, clause, probe, &scratch);
	struct node *node = NULL;
	AUTO_ERROR struct error *error = check_expression(&checker, syntax, &node);

	if (error)
		return NULL;

	const struct type *type =
		node->kind == NODE_TRANSLATION ? node->translator->output : node->type;
	if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
		type = type->target;
	return type_is_record(type) && type_is_complete(type) ? type : NULL;
}

struct error *check_clause(struct program *program, const struct parsed_clause *clause,
			   const struct probe *probe, struct arena *scratch,
			   struct checked_clause *out)
{
	struct checker checker = checker_for(program, clause, probe, scratch);

	*out = (struct checked_clause){ 0 };
	TRY(check_in_either_order(&checker, out));
	out->uses_signature = checker.uses_signature;
	out->is_partial = checker.is_partial;
	out->is_destructive = checker.effects & EFFECT_DESTROY;
	return NULL;
}
