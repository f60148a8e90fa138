/* Values, control flow and actions. */
#include <string.h>

#include "dlang/compile/emit/emitter.h"
#include "dlang/compile/limits.h"
#include "dlang/runtime/firing.h"

void emit(struct emitter *emitter, enum opcode opcode, unsigned a, unsigned b, unsigned c,
	  int32_t immediate)
{
	if (emitter->error || (opcode == OP_MOVE && a == b))
		return;
	if (GREATER(a, GREATER(b, c)) >= REGISTER_COUNT)
		emitter->error = error_at(emitter->position, "D_NOREG",
					  "this needs more than the limit of %d values at once; "
					  "keep parts of it in variables",
					  REGISTER_COUNT);
	else if (emitter->code.count == CLAUSE_SIZE_LIMIT)
		emitter->error = error_too_large(emitter->position);
	vector_push(&emitter->code, { opcode, a, b, c, immediate });
	vector_push(&emitter->positions, emitter->position);
}

/* Gives the jump's index for land(). */
static size_t jump(struct emitter *emitter, enum opcode opcode, unsigned condition)
{
	emit(emitter, opcode, condition, 0, 0, 0);
	return emitter->code.count - 1;
}

static void land(struct emitter *emitter, size_t jump_index)
{
	if (!emitter->error)
		emitter->code.items[jump_index].immediate = emitter->code.count;
}

void emit_integer(struct emitter *emitter, uint64_t value, unsigned target)
{
	emit(emitter, OP_INTEGER, target, 0, 0, (int32_t)value);
	if ((int64_t)value != (int32_t)value)
		emit(emitter, OP_INTEGER_HIGH, target, 0, 0, (int32_t)(value >> 32));
}

void emit_list(struct emitter *emitter, struct node_list list, unsigned first)
{
	for (size_t i = 0; i < list.count; i++)
		emit_value(emitter, list.items[i], first + i);
}

static void note_fact(struct emitter *emitter, enum fact fact, const struct node *subject)
{
	bool may_be_result = subject->kind != NODE_INTEGER || subject->value == 1;

	if (fact == FACT_ARGUMENT)
		emitter->arguments_read |=
			subject->kind == NODE_INTEGER ? 1U << subject->value % 32 : UINT32_MAX;
	emitter->reads_result |= fact == FACT_REGISTER || (fact == FACT_ARGUMENT && may_be_result);
	emitter->reads_clock |=
		fact == FACT_TIMESTAMP || fact == FACT_VTIMESTAMP || fact == FACT_WALLTIMESTAMP;
}

static bool adds_small_constant(const struct node *node)
{
	return node->opcode == OP_ADD && node->right->kind == NODE_INTEGER &&
	       (int64_t)node->right->value == (int32_t)node->right->value;
}

static void emit_operation(struct emitter *emitter, const struct node *node, unsigned target)
{
	if (node->opcode == OP_FACT)
		note_fact(emitter, node->value, node->left);
	emitter->reads_result |= node->opcode == OP_LOCATE;
	if (node->opcode == OP_FACT && node->value == FACT_TIMESTAMP) {
		emit(emitter, OP_TIMESTAMP, target, 0, 0, 0);
		return;
	}
	if (node->left)
		emit_value(emitter, node->left, target);
	if (adds_small_constant(node)) {
		emit(emitter, OP_ADD_IMMEDIATE, target, target, 0, (int32_t)node->right->value);
		return;
	}
	if (node->right)
		emit_value(emitter, node->right, target + 1);
	emit(emitter, node->opcode, target, target, node->right ? target + 1 : 0,
	     (int32_t)node->value);
}

static void emit_conditional(struct emitter *emitter, const struct node *node, unsigned target)
{
	emit_value(emitter, node->condition, target);

	size_t past_left = jump(emitter, OP_JUMP_UNLESS, target);

	emit_value(emitter, node->left, target);

	/* If the other value is 0, as for &&, the false condition already is that. */
	if (!node->right || (node->right->kind == NODE_INTEGER && node->right->value == 0)) {
		land(emitter, past_left);
		return;
	}

	size_t past_right = jump(emitter, OP_JUMP, 0);

	land(emitter, past_left);
	emit_value(emitter, node->right, target);
	land(emitter, past_right);
}

static void emit_hold(struct emitter *emitter, struct node *node, unsigned target)
{
	emit_value(emitter, node->left, target);
	node->held_register = target;
	emit_value(emitter, node->right, target + 1);
	emit(emitter, OP_MOVE, target, target + 1, 0, 0);
}

static void emit_record(struct emitter *emitter, const struct node *node, unsigned first)
{
	struct catalog *catalog = &emitter->program->catalog;
	struct action action = node->action;

	emit_list(emitter, node->list, first);
	action.position =
		arena_copy(&emitter->program->arena, &node->position, sizeof node->position);
	action.values = catalog_add_tuple(catalog, node->fields, node->list.count);
	emit(emitter, OP_RECORD, 0, first, 0, catalog->actions.count);
	vector_push(&catalog->actions, action);
}

static void emit_aggregate(struct emitter *emitter, const struct node *node, unsigned first)
{
	unsigned value = first + node->list.count, weight = value + 1;

	emit_list(emitter, node->list, first);
	if (node->left)
		emit_value(emitter, node->left, value);
	if (node->right)
		emit_value(emitter, node->right, weight);
	emit(emitter, OP_AGGREGATE, value, first, weight, (int32_t)node->value);
}

static void emit_node(struct emitter *emitter, struct node *node, unsigned target)
{
	struct catalog *catalog = &emitter->program->catalog;

	switch (node->kind) {
	case NODE_INTEGER:
		return emit_integer(emitter, node->value, target);
	case NODE_STRING:
		return emit(emitter, OP_CONSTANT, target, 0, 0,
			    catalog_add_constant(catalog, node->text, strlen(node->text) + 1));
	case NODE_OPERATION:
		return emit_operation(emitter, node, target);
	case NODE_CALL:
		emit_list(emitter, node->list, target);
		return emit(emitter, OP_CALL, target, target, node->list.count,
			    (int32_t)node->value);
	case NODE_VARIABLE:
	case NODE_MEMORY:
		return emit_load(emitter, node, target);
	case NODE_ADDRESS:
		return emit_address(emitter, node->left, true, target);
	case NODE_ASSIGN:
		return emit_assign(emitter, node, target);
	case NODE_UPDATE:
		return emit_update(emitter, node, target);
	case NODE_HOLD:
		return emit_hold(emitter, node, target);
	case NODE_HELD:
		return emit(emitter, OP_MOVE, target, node->holder->held_register, 0, 0);
	case NODE_CONDITIONAL:
		return emit_conditional(emitter, node, target);
	case NODE_SEQUENCE:
		for (size_t i = 0; i < node->list.count; i++)
			emit_value(emitter, node->list.items[i], target);
		return;
	case NODE_SYMBOLIC:
		return emit_value(emitter, node->left, target);
	case NODE_RECORD:
		return emit_record(emitter, node, target);
	case NODE_AGGREGATE:
		return emit_aggregate(emitter, node, target);
	case NODE_TRANSLATION:
	case NODE_AGGREGATION:
	case NODE_AGGREGATING:
		fatal("the checker let a %s through", node->type->name);
	}
}

void emit_value(struct emitter *emitter, struct node *node, unsigned target)
{
	struct position outer = emitter->position;

	emitter->position = node->position;
	if (!emitter->error)
		emit_node(emitter, node, target);
	emitter->position = outer;
}

static void emit_routine(struct emitter *emitter, const struct checked_clause *checked)
{
	if (checked->predicate) {
		emit_value(emitter, checked->predicate, 0);

		size_t to_body = jump(emitter, OP_JUMP_IF, 0);

		emit(emitter, OP_END, 0, 0, 0, 0);
		land(emitter, to_body);
	}
	emit(emitter, OP_BODY, 0, 0, 0, 0);
	emit_value(emitter, checked->body, 0);
	emit(emitter, OP_END, 0, 0, 0, 0);
}

struct error *emit_clause(struct program *program, const struct checked_clause *checked,
			  struct compiled_routine *compiled)
{
	struct emitter emitter = { .program = program, .position = compiled->clause->position };

	emit_routine(&emitter, checked);
	if (!emitter.error) {
		size_t length = emitter.code.count;

		compiled->routine = (struct routine){
			.code = arena_copy(&program->arena, emitter.code.items,
					   length * sizeof(struct operation)),
			.length = length,
			.clause_number = compiled->clause->clause.number,
			.arguments_read = emitter.arguments_read,
		};
		compiled->positions = arena_copy(&program->arena, emitter.positions.items,
						 length * sizeof(struct position));
		compiled->reads_result = emitter.reads_result;
		compiled->reads_clock = emitter.reads_clock;
		catalog_survey_routine(&program->catalog, &compiled->routine);
		vector_push(&program->routines, compiled);
	}
	vector_deinit(&emitter.code);
	vector_deinit(&emitter.positions);
	return emitter.error;
}
