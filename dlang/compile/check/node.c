/* Making nodes. Each takes the position of the current expression. */
#include "dlang/compile/check/checker.h"
#include "dlang/runtime/arithmetic.h"

struct checker checker_create(struct environment environment, struct arena *scratch)
{
	return (struct checker){
		.program = environment.program,
		.script = environment.script,
		.scope = environment.scope,
		.scratch = scratch,
	};
}

const struct options *checker_options(const struct checker *checker)
{
	return checker->program->setting.options;
}

const char *name_of(const struct checker *checker, const struct type *type)
{
	return type_name(checker->scratch, type);
}

const struct type *pointer_to(const struct checker *checker, const struct type *target)
{
	return type_pointer_to(&checker->program->arena, target);
}

struct node *node_create(struct checker *checker, enum node_kind kind, const struct type *type)
{
	struct node *node = ARENA_NEW(checker->scratch, struct node);

	node->kind = kind;
	node->type = type;
	node->position = checker->position;
	checker->node_count++;
	return node;
}

struct node *node_integer(struct checker *checker, const struct type *type, uint64_t value)
{
	struct node *node = node_create(checker, NODE_INTEGER, type);

	node->value = value;
	return node;
}

struct node *node_memory(struct checker *checker, const struct type *type, struct node *base,
			 uint64_t offset)
{
	struct node *node = node_create(checker, NODE_MEMORY, type);

	node->left = base;
	node->value = offset;
	node->is_lvalue = true;
	node->is_writable = base->type->kind == TYPE_POINTER || base->is_writable;
	return node;
}

struct node_list node_list_create(struct checker *checker, size_t count)
{
	return (struct node_list){ arena_alloc(checker->scratch, count * sizeof(struct node *)),
				   count };
}

static struct node *fold_or_keep(struct node *node)
{
	const struct node *left = node->left, *right = node->right;

	if (left && left->kind == NODE_INTEGER && (!right || right->kind == NODE_INTEGER) &&
	    arithmetic_apply(node->opcode, left->value, right ? right->value : 0, node->value,
			     &node->value)) {
		node->kind = NODE_INTEGER;
		node->left = node->right = NULL;
	}
	return node;
}

struct node *node_operation(struct checker *checker, enum opcode opcode, const struct type *type,
			    struct node *left, struct node *right)
{
	struct node *node = node_create(checker, NODE_OPERATION, type);

	node->opcode = opcode;
	node->left = left;
	node->right = right;
	return fold_or_keep(node);
}

struct node *node_with_immediate(struct checker *checker, enum opcode opcode,
				 const struct type *type, struct node *operand, uint64_t immediate)
{
	struct node *node = node_operation(checker, opcode, type, NULL, NULL);

	node->left = operand;
	node->value = immediate;
	return fold_or_keep(node);
}

struct node *node_retype(struct checker *checker, struct node *node, const struct type *type)
{
	return node_operation(checker, OP_MOVE, type, node, NULL);
}

struct node *node_hold(struct checker *checker, struct node *value)
{
	if (value->kind == NODE_INTEGER || value->kind == NODE_STRING ||
	    value->kind == NODE_TRANSLATION)
		return value;

	struct node *hold = node_create(checker, NODE_HOLD, &type_void);
	struct node *held = node_create(checker, NODE_HELD, value->type);

	hold->left = value;
	held->holder = hold;
	return held;
}

struct node *node_release(struct checker *checker, const struct node *held, struct node *body)
{
	if (held->kind != NODE_HELD || body->kind == NODE_INTEGER)
		return body;

	/* A translation runs only when a member is chosen, and that begins with its input. */
	if (body->kind == NODE_TRANSLATION) {
		struct node *translation = arena_copy(checker->scratch, body, sizeof *body);

		translation->left = node_release(checker, held, body->left);
		return translation;
	}

	struct node *hold = (struct node *)held->holder;

	hold->right = body;
	hold->type = body->type;
	hold->is_action = body->is_action;
	return hold;
}

bool node_is_constant(const struct node *node)
{
	return node->kind == NODE_INTEGER && type_is_integer(node->type);
}

bool node_is_null(const struct node *node)
{
	return node->kind == NODE_INTEGER && node->value == 0 &&
	       (type_is_integer(node->type) ||
		(node->type->kind == TYPE_POINTER && node->type->target->kind == TYPE_VOID));
}
