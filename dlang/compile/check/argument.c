/* args[]: a probe's arguments, with the types that its signature gives them. */
#include <inttypes.h>

#include "dlang/compile/check/checker.h"
#include "dlang/compile/parse/parse.h"
#include "dlang/runtime/firing.h"

static struct error *find_type(struct checker *checker, const struct node *index,
			       const struct type **out)
{
	const struct probe *probe = checker->probe;
	size_t count = probe->signature ? probe->signature->count : 0;

	if (index->value >= count)
		return error_at(
			index->position, "D_ARGS_IDX",
			"there is no args[%" PRId64 "]: %s:%s:%s:%s has %zu typed argument%s; "
			"arg0 to arg9 are always there",
			(int64_t)index->value, probe->name.provider, probe->name.module,
			probe->name.function, probe->name.name, count, count == 1 ? "" : "s");

	const char *spelling = probe->signature->arguments[index->value].type;

	*out = parse_spelt_type(checker->program, &checker->program->globals, spelling);
	if (!*out || !(type_is_scalar(*out) || (*out)->kind == TYPE_STRING))
		return error_at(index->position, "D_ARGS_TYPE",
				"this argument is a %s, which the script has not declared",
				spelling);
	return NULL;
}

/* The library translates a pid into a psinfo_t, and a thread's ID into an lwpsinfo_t. */
static struct node *fetch(struct checker *checker, struct node *index, const struct type *type)
{
	if (type->kind == TYPE_STRING)
		return node_with_immediate(checker, OP_TEXT_FACT, type, index, TEXT_ARGUMENT);

	struct node *raw = node_with_immediate(checker, OP_FACT, &type_long, index, FACT_ARGUMENT);
	struct node *translation =
		type->kind == TYPE_POINTER ? translate(checker, type, raw) : NULL;

	if (translation && translation->translator->scope == &checker->program->library)
		return translation;
	return narrow(checker, raw, type);
}

struct error *check_probe_argument(struct checker *checker, const struct syntax *index,
				   struct node **out)
{
	const struct type *type = &type_long;
	struct node *number = NULL;

	if (index->next)
		return error_at(index->next->position, "D_PROTO_LEN", "args takes one index");
	TRY(check_expression(checker, index, &number));
	if (checker->clause && !node_is_constant(number))
		return error_at(index->position,
				type_is_integer(number->type) ? "D_ARGS_IDX" : "D_PROTO_ARG",
				"the index of args must be an integer constant");
	checker->uses_signature = true;
	checker->lacks_probe = !checker->probe && (!checker->clause || (int64_t)number->value >= 0);
	if (!checker->probe)
		return error_at(index->position, "D_ARGS_IDX", "no probe here has this argument");

	if (checker->probe->stands_in_function)
		return check_foreign_argument(checker, number->value, NULL, out);

	TRY(find_type(checker, number, &type));
	*out = fetch(checker, number, type);
	(*out)->is_lvalue = true;
	return NULL;
}
