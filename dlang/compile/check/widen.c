/*
 * An integer whose type the script does not declare takes the widest type that it is given: a
 * variable from its assignments, and a key of an aggregation from its uses.
 *
 * Either is stored as a whole word, so widening moves nothing. But code that was emitted for a
 * variable's narrower type cuts what it stores, and program_finish() emits that again.
 */
#include "dlang/compile/check/checker.h"

bool may_be_negative(const struct node *node)
{
	while (node->kind == NODE_ASSIGN)
		node = node->right;
	return type_is_signed(node->type) && (!node_is_constant(node) || (int64_t)node->value < 0);
}

/* After `x = 0` an unsigned int counts as wider, since it holds both values and an int does not. */
static bool is_wider(const struct type *type, const struct type *present)
{
	if (type_size(type) != type_size(present))
		return type_size(type) > type_size(present);
	if (type->is_boolean || present->is_boolean)
		return !type->is_boolean;
	return type_size(type) < sizeof(uint64_t) && type_is_signed(present) &&
	       !type_is_signed(type);
}

/* It holds each value of the type, if any signed type does. */
static const struct type *signed_cover(const struct type *type)
{
	if (type_is_signed(type))
		return type;
	return type_integer(LESSER(2 * type_size(type), sizeof(int64_t)), true);
}

static bool is_unsigned_word(const struct type *type)
{
	return !type_is_signed(type) && type_size(type) == sizeof(uint64_t);
}

/* An unsigned word stays one: no type is wider, and it has the bits of any value. */
const struct type *widen_type(const struct type *present, const struct type *given,
			      bool holds_negatives)
{
	if (!type_is_integer(present) || !type_is_integer(given) || is_unsigned_word(present))
		return present;
	if (holds_negatives) {
		present = signed_cover(present);
		given = signed_cover(given);
	}
	return is_wider(given, present) ? given : present;
}

/* A variable that began signed gets its sign back, whichever assignment comes first in the text. */
void widen_variable(struct program *program, struct variable_definition *variable,
		    const struct type *given)
{
	const struct type *type = variable->type;

	if (variable->began_signed && variable->holds_negatives)
		type = signed_cover(type);
	type = widen_type(type, given, variable->holds_negatives);
	if (variable->is_declared || type == variable->type)
		return;
	variable->type = type;
	program->widening_count++;
}

static void widen_if_untyped(struct program *program, struct variable_definition *variable)
{
	if (map_get_name(&program->untyped_names, variable->name))
		widen_variable(program, variable, &type_long);
}

void widen_untyped_variables(struct program *program)
{
	MAP_EACH(entry, &program->globals.names) {
		const struct definition *definition = entry->value;

		if (definition->kind == DEFINITION_VARIABLE)
			widen_if_untyped(program, definition->variable);
	}
	MAP_EACH(entry, &program->thread_variables)
		widen_if_untyped(program, entry->value);
	VECTOR_EACH(script, &program->scripts)
		MAP_EACH(entry, &(*script)->clause_variables)
			widen_if_untyped(program, entry->value);
}
