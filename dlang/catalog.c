#include "dlang/catalog.h"

#include "dlang/runtime/pack.h"
#include "dlang/runtime/subroutine.h"
#include "dlang/runtime/variable.h"

void catalog_deinit(struct catalog *catalog)
{
	buffer_deinit(&catalog->constants);
	vector_deinit(&catalog->fields);
	vector_deinit(&catalog->variables);
	vector_deinit(&catalog->aggregations);
	vector_deinit(&catalog->actions);
}

uint32_t catalog_add_constant(struct catalog *catalog, const void *bytes, size_t size)
{
	uint32_t offset = catalog->constants.length;

	buffer_append(&catalog->constants, bytes, size);
	return offset;
}

struct tuple catalog_add_tuple(struct catalog *catalog, const struct field *fields, size_t count)
{
	struct tuple tuple = { catalog->fields.count, count };

	for (size_t i = 0; i < count; i++)
		vector_push(&catalog->fields, fields[i]);
	return tuple;
}

bool catalog_add_variable(struct catalog *catalog, struct variable variable, uint64_t strsize,
			  uint32_t *index)
{
	uint32_t *scope_size = &catalog->scope_sizes[variable.scope];

	if (variable.kind != VARIABLE_BYTES)
		variable.size = variable.kind == VARIABLE_STRING ? strsize + 1 : WORD;

	uint64_t room = VARIABLE_STAMP_SIZE + align_up(variable.size, WORD);
	if (*scope_size + room > CATALOG_SCOPE_LIMIT)
		return false;
	if (variable.keys.count == 0) {
		variable.offset = *scope_size;
		*scope_size += room;
		if (variable.kind == VARIABLE_SCALAR && variable.scope != SCOPE_CLAUSE)
			variable.word_area =
				variable.scope == SCOPE_GLOBAL ? AREA_GLOBALS : AREA_THREAD_LOCALS;
	}
	catalog->has_thread_variables |= variable.scope == SCOPE_THREAD;
	*index = catalog->variables.count;
	vector_push(&catalog->variables, variable);
	return true;
}

bool catalog_has_elements(const struct catalog *catalog, enum variable_scope scope)
{
	VECTOR_EACH(variable, &catalog->variables)
		if (variable->scope == scope && variable->keys.count > 0)
			return true;
	return false;
}

/* There is no default, so that a new kind of action has to be put in one of the groups. */
enum action_reach action_reach(const struct action *action)
{
	switch (action->kind) {
	case ACTION_DEFAULT:
	case ACTION_TRACE:
	case ACTION_TRACEMEM:
	case ACTION_PRINT:
	case ACTION_PRINTF:
		return REACH_OUTPUT;
	case ACTION_FTRUNCATE:
	case ACTION_SETOPT:
	case ACTION_PRINTA:
	case ACTION_CLEAR:
	case ACTION_AGGADD:
	case ACTION_AGGMOVE:
	case ACTION_TRUNC:
	case ACTION_NORMALIZE:
	case ACTION_DENORMALIZE:
		return REACH_SESSION;
	case ACTION_SYSTEM:
	case ACTION_FREOPEN:
		break;
	}
	return REACH_OUTSIDE;
}

bool catalog_lets_values_reach_outside(const struct catalog *catalog)
{
	VECTOR_EACH(action, &catalog->actions)
		if (action_reach(action) == REACH_OUTSIDE && action->values.count > 0)
			return true;
	return false;
}

bool catalog_has_locals(const struct catalog *catalog)
{
	VECTOR_EACH(variable, &catalog->variables)
		if (variable->scope != SCOPE_GLOBAL)
			return true;
	return false;
}

/*
 * DTrace releases scratch memory after each clause but does not wipe it, and many scripts count on
 * that: this->p = copyin(...) in one clause, and this->p->member in the next.
 */
static bool passes_scratch_on(const struct catalog *catalog, const struct routine *routine)
{
	bool allocates = false, passes_on = false;

	for (uint32_t i = 0; i < routine->length; i++) {
		int32_t index = routine->code[i].immediate;

		if (routine->code[i].opcode == OP_CALL)
			allocates |= (subroutine_at(index)->traits & SUBROUTINE_ALLOCATES) != 0;
		else if (routine->code[i].opcode == OP_STORE_VARIABLE)
			passes_on |= catalog->variables.items[index].is_passed_on;
	}
	return allocates && passes_on;
}

/* Follows the addresses of global strings and structs through the registers, erring towards yes. */
static bool stores_global_address(const struct catalog *catalog, const struct routine *routine)
{
	const struct variable *variables = catalog->variables.items;
	bool points[REGISTER_COUNT] = { false };
	int64_t paths_join_at = 0;

	for (uint32_t i = 0; i < routine->length; i++) {
		struct operation is = routine->code[i];
		bool lingers = points[is.a] && i < paths_join_at;

		if (is.opcode == OP_JUMP || is.opcode == OP_JUMP_IF || is.opcode == OP_JUMP_UNLESS)
			paths_join_at = GREATER(paths_join_at, is.immediate);
		else if (is.opcode == OP_LOAD_VARIABLE || is.opcode == OP_VARIABLE_ADDRESS)
			points[is.a] = lingers || (variables[is.immediate].scope == SCOPE_GLOBAL &&
						   variables[is.immediate].kind != VARIABLE_SCALAR);
		else if (is.opcode == OP_MOVE || is.opcode == OP_ADD)
			points[is.a] =
				lingers || points[is.b] || (is.opcode == OP_ADD && points[is.c]);
		else if (is.opcode == OP_INTEGER || is.opcode == OP_LOAD_SIGNED ||
			 is.opcode == OP_LOAD_UNSIGNED || is.opcode == OP_COMPARE_STRINGS ||
			 is.opcode == OP_CALL)
			points[is.a] = lingers;
		else if (is.opcode == OP_ADD_IMMEDIATE)
			points[is.a] = lingers || points[is.b];
		else if (points[is.a] && (is.opcode == OP_STORE ||
					  (is.opcode == OP_STORE_VARIABLE &&
					   variables[is.immediate].kind == VARIABLE_SCALAR)))
			return true;
	}
	return false;
}

void catalog_survey_routine(struct catalog *catalog, struct routine *routine)
{
	for (uint32_t i = 0; i < routine->length; i++)
		catalog->speculates |=
			routine->code[i].opcode == OP_CALL &&
			subroutine_at(routine->code[i].immediate)->traits & SUBROUTINE_SPECULATES;
	catalog->points_into_globals |= stores_global_address(catalog, routine);
	routine->keeps_scratch = passes_scratch_on(catalog, routine);
}
