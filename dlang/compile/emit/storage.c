/*
 * Loads and stores. A variable is reached by its keys and memory by its address. Either is first
 * computed into registers, as a location, so that a[i++] += 1 steps i once.
 */
#include "dlang/compile/emit/emitter.h"
#include "dlang/options.h"

struct lvalue {
	const struct node *node;
	unsigned first, end; /* the registers that it takes up */
};

static struct variable describe(struct catalog *catalog,
				const struct variable_definition *definition)
{
	const struct type *type = definition->type;
	struct variable variable = {
		.name = definition->name,
		.scope = definition->scope,
		.kind = VARIABLE_SCALAR,
		.keys = catalog_add_tuple(catalog, definition->keys.fields, definition->keys.count),
	};

	if (type->kind == TYPE_STRING) {
		variable.kind = VARIABLE_STRING;
	} else if (type_is_held_by_address(type)) {
		variable.kind = VARIABLE_BYTES;
		variable.size = type_size(type);
	}
	return variable;
}

/* Not when it is declared: a pragma further down can still change the size of strings. */
static int32_t index_of(struct emitter *emitter, struct variable_definition *variable)
{
	struct program *program = emitter->program;

	if (!variable->is_cataloged && !emitter->error) {
		variable->is_cataloged = catalog_add_variable(
			&program->catalog, describe(&program->catalog, variable),
			program->setting.options->strsize, &variable->index);
		if (!variable->is_cataloged)
			emitter->error =
				error_at(emitter->position, "D_DECL_ARRBIG",
					 "with %s, the variables are over the limit of %d MiB",
					 variable->name, CATALOG_SCOPE_LIMIT >> 20);
	}
	return (int32_t)variable->index;
}

/* A NODE_MEMORY's constant offset is left for the instruction that uses the location. */
static struct lvalue locate(struct emitter *emitter, struct node *node, bool to_write,
			    unsigned first)
{
	if (node->kind == NODE_VARIABLE) {
		emit_list(emitter, node->list, first);
		return (struct lvalue){ node, first, first + node->list.count };
	}
	if (node->left->type->kind == TYPE_POINTER)
		emit_value(emitter, node->left, first);
	else
		emit_address(emitter, node->left, to_write, first);
	if (node->right) {
		emit_value(emitter, node->right, first + 1);
		emit(emitter, OP_ADD, first, first, first + 1, 0);
	}
	return (struct lvalue){ node, first, first + 1 };
}

static void address_of(struct emitter *emitter, struct lvalue location, unsigned target)
{
	uint64_t offset = location.node->value;

	emit(emitter, offset ? OP_ADD_IMMEDIATE : OP_MOVE, target, location.first, 0,
	     (int32_t)offset);
}

void emit_address(struct emitter *emitter, struct node *node, bool to_write, unsigned target)
{
	if (node->kind == NODE_MEMORY) {
		address_of(emitter, locate(emitter, node, to_write, target), target);
	} else if (node->kind == NODE_VARIABLE && to_write) {
		locate(emitter, node, to_write, target);
		emit(emitter, OP_VARIABLE_ADDRESS, target, target, 0,
		     index_of(emitter, node->variable));
	} else {
		emit_value(emitter, node, target);
	}
}

static void load_bits(struct emitter *emitter, struct lvalue location, unsigned target)
{
	const struct node *node = location.node;

	emit(emitter, OP_LOAD_UNSIGNED, target, location.first, node->unit_size,
	     (int32_t)node->value);
	emit_integer(emitter, node->bit_shift, target + 1);
	emit(emitter, OP_SHIFT_RIGHT_UNSIGNED, target, target, target + 1, 0);
	emit(emitter, type_is_signed(node->type) ? OP_SIGN_EXTEND : OP_ZERO_EXTEND, target, target,
	     0, (int32_t)node->bit_width);
}

/* A this-> pointer that a clause reads before it has assigned it comes from another clause. */
static void notice_passing_on(struct emitter *emitter, const struct variable_definition *variable)
{
	struct program *program = emitter->program;

	if (emitter->error || variable->scope != SCOPE_CLAUSE ||
	    variable->type->kind != TYPE_POINTER ||
	    variable->last_storer > program->routines.count ||
	    program->catalog.variables.items[variable->index].is_passed_on)
		return;
	program->catalog.variables.items[variable->index].is_passed_on = true;
	VECTOR_EACH(compiled, &program->routines)
		catalog_survey_routine(&program->catalog, &(*compiled)->routine);
}

static void load(struct emitter *emitter, struct lvalue location, unsigned target)
{
	const struct node *node = location.node;

	if (node->kind == NODE_VARIABLE) {
		emit(emitter, OP_LOAD_VARIABLE, target, location.first, 0,
		     index_of(emitter, node->variable));
		notice_passing_on(emitter, node->variable);
	} else if (node->bit_width) {
		load_bits(emitter, location, target);
	} else if (type_is_held_by_address(node->type)) {
		/* To the machine a struct at address 0 would be one of zeros, and no fault. */
		address_of(emitter, location, target);
		emit(emitter, OP_CHECK_STRING, target, 0, 0, 0);
		if (node->type->kind == TYPE_STRING)
			emit(emitter, OP_LOAD_STRING, target, target, 0, 0);
	} else {
		emit(emitter, type_is_signed(node->type) ? OP_LOAD_SIGNED : OP_LOAD_UNSIGNED,
		     target, location.first, type_size(node->type), (int32_t)node->value);
	}
}

/* unit ^= (unit ^ value << shift) & mask changes the bits under the mask alone. */
static void store_bits(struct emitter *emitter, struct lvalue location, unsigned value,
		       unsigned spare)
{
	const struct node *node = location.node;
	unsigned unit = spare, change = spare + 1, mask = spare + 2;

	emit(emitter, OP_LOAD_UNSIGNED, unit, location.first, node->unit_size,
	     (int32_t)node->value);
	emit_integer(emitter, node->bit_shift, change);
	emit(emitter, OP_SHIFT_LEFT, change, value, change, 0);
	emit(emitter, OP_XOR, change, change, unit, 0);
	emit_integer(emitter, UINT64_MAX >> (64 - node->bit_width) << node->bit_shift, mask);
	emit(emitter, OP_AND, change, change, mask, 0);
	emit(emitter, OP_XOR, unit, unit, change, 0);
	emit(emitter, OP_STORE, unit, location.first, node->unit_size, (int32_t)node->value);
}

static void store(struct emitter *emitter, struct lvalue location, unsigned value)
{
	const struct node *node = location.node;
	unsigned spare = GREATER(location.end, value + 1);

	if (node->kind == NODE_VARIABLE) {
		emit(emitter, OP_STORE_VARIABLE, value, location.first, 0,
		     index_of(emitter, node->variable));
		node->variable->last_storer = emitter->program->routines.count + 1;
	} else if (node->bit_width) {
		store_bits(emitter, location, value, spare);
	} else if (type_is_held_by_address(node->type)) {
		address_of(emitter, location, spare);
		emit(emitter, node->type->kind == TYPE_STRING ? OP_STORE_STRING : OP_COPY, spare,
		     value, 0, (int32_t)type_size(node->type));
	} else {
		emit(emitter, OP_STORE, value, location.first, type_size(node->type),
		     (int32_t)node->value);
	}
}

void emit_load(struct emitter *emitter, struct node *node, unsigned target)
{
	load(emitter, locate(emitter, node, false, target), target);
}

void emit_assign(struct emitter *emitter, struct node *node, unsigned target)
{
	emit_value(emitter, node->right, target);
	store(emitter, locate(emitter, node->left, true, target + 1), target);
}

void emit_update(struct emitter *emitter, struct node *node, unsigned target)
{
	struct lvalue location = locate(emitter, node->left, true, target);
	unsigned old_value = location.end, new_value = old_value + 1;

	load(emitter, location, old_value);
	node->held_register = old_value;
	emit_value(emitter, node->right, new_value);
	store(emitter, location, new_value);
	emit(emitter, OP_MOVE, target, node->gives_old_value ? old_value : new_value, 0, 0);
}
