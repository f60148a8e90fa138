/* Conversions: the implicit ones of assignments and arguments, and casts. */
#include "base/text.h"
#include "dlang/compile/check/checker.h"

static bool is_pointer_or_array(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

bool pointers_are_compatible(const struct type *a, const struct type *b)
{
	if (!is_pointer_or_array(a) || !is_pointer_or_array(b))
		return false;
	a = a->target;
	b = b->target;
	if (type_is_integer(a) && type_is_integer(b))
		return type_size(a) == type_size(b);
	return a->kind == TYPE_VOID || b->kind == TYPE_VOID || type_equal(a, b);
}

bool is_assignable(const struct node *node, const struct type *type)
{
	const struct type *from = node->type;

	if (node->kind == NODE_TRANSLATION)
		return !node->is_pointer && type_equal(node->translator->output, type);
	if (node_is_null(node))
		return type_is_scalar(type) || type_is_record(type) || type->kind == TYPE_STRING;
	if (type_is_integer(type))
		return type_is_integer(from);
	if (type->kind == TYPE_STRING)
		return type_is_text(from) || has_text_contents(from);
	if (type->kind == TYPE_POINTER && from->kind == TYPE_STRING)
		return type_is_text(type) || type->target->kind == TYPE_VOID;
	if (type->kind == TYPE_POINTER)
		return pointers_are_compatible(from, type);
	return type->kind != TYPE_VOID && type->kind != TYPE_DYNAMIC && type_equal(from, type);
}

/* The result of an assignment to a bit-field has that field's width too. */
static uint64_t width_in_bits(const struct node *node)
{
	if (node->kind == NODE_HELD && node->holder->kind == NODE_UPDATE)
		node = node->holder;
	if (node->kind == NODE_ASSIGN || node->kind == NODE_UPDATE)
		node = node->left;
	if (node->kind == NODE_MEMORY && node->bit_width)
		return node->bit_width;
	return 8 * type_size(node->type);
}

const struct type *promoted_type(const struct node *node)
{
	const struct type *type = node->type;
	uint64_t width = width_in_bits(node), int_width = 8 * type_int.size;

	if (width < int_width)
		return &type_int;
	if (width == int_width && type_size(type) > type_int.size)
		return type_integer(type_int.size, type_is_signed(type));
	return type->kind == TYPE_ENUM ? type_integer(type_size(type), type_is_signed(type)) : type;
}

const struct type *common_integer_type(const struct node *left, const struct node *right)
{
	const struct type *a = promoted_type(left), *b = promoted_type(right);

	if (a->size != b->size)
		return a->size > b->size ? a : b;
	return a->is_signed ? b : a;
}

bool type_is_computed_wide(const struct type *type)
{
	return type_equal(type, &type_int);
}

struct node *narrow(struct checker *checker, struct node *node, const struct type *type)
{
	if (type->is_boolean)
		return node_operation(checker, OP_TEST, type, node, NULL);
	if (type_size(type) == sizeof(uint64_t))
		return node_retype(checker, node, type);
	return node_with_immediate(checker, type_is_signed(type) ? OP_SIGN_EXTEND : OP_ZERO_EXTEND,
				   type, node, 8 * type_size(type));
}

static bool holds_every_value(const struct type *type, const struct type *from)
{
	if (!type_is_integer(from) || type->is_boolean)
		return false;
	if (type_is_computed_wide(from))
		return type_is_signed(type) && type_size(type) == sizeof(int64_t);
	if (type_is_signed(type) == type_is_signed(from))
		return type_size(type) >= type_size(from);
	return type_is_signed(type) && type_size(type) > type_size(from);
}

struct node *convert_scalar(struct checker *checker, struct node *node, const struct type *type)
{
	node = decay(checker, node);
	if (holds_every_value(type, node->type))
		return node_retype(checker, node, type);
	return narrow(checker, node, type);
}

struct node *convert_to_string(struct checker *checker, struct node *node)
{
	uint64_t most_bytes = node->type->kind == TYPE_ARRAY ? type_size(node->type) : 0;

	if (node->type->kind == TYPE_STRING)
		return node;
	if (node_is_null(node))
		return node_retype(checker, node, &type_string);
	if (has_contents(node->type))
		return contents_as_string(checker, node);
	return node_with_immediate(checker, OP_STRINGOF, &type_string, node, most_bytes);
}

struct node *decay(struct checker *checker, struct node *node)
{
	if (node->type->kind != TYPE_ARRAY)
		return node;

	struct node *address =
		node_create(checker, NODE_ADDRESS, pointer_to(checker, node->type->target));

	address->left = node;
	return address;
}

struct node *characters_as_string(struct checker *checker, struct node *node)
{
	const struct type *type = node->type;

	if (type->kind == TYPE_ARRAY && type_is_text(type) &&
	    text_equal(type->target->name, "char"))
		return convert_to_string(checker, node);
	return node;
}

struct error *convert(struct checker *checker, struct node **node, const struct type *type)
{
	if ((*node)->kind == NODE_TRANSLATION)
		return translate_whole(checker, node);
	if (type->kind == TYPE_STRING)
		*node = convert_to_string(checker, *node);
	else if (type_is_scalar(type))
		*node = convert_scalar(checker, *node, type);
	return NULL;
}

struct node *convert_operand(struct checker *checker, struct node *node, const struct type *type)
{
	if (type->kind == TYPE_STRING)
		return convert_to_string(checker, node);
	if (type_is_computed_wide(type))
		return node_retype(checker, node, type);
	return type_is_scalar(type) ? convert_scalar(checker, node, type) : node;
}

static bool can_cast(const struct type *from, const struct type *to)
{
	if (to->kind == TYPE_STRING && has_contents(from))
		return true;
	if (type_is_scalar(to) || to->kind == TYPE_STRING)
		return type_is_scalar(from) || from->kind == TYPE_ARRAY ||
		       from->kind == TYPE_STRING;
	return from->kind != TYPE_DYNAMIC && from->kind != TYPE_SYMBOLIC &&
	       (to->kind == TYPE_VOID || type_equal(from, to));
}

CHECK_RULE(check_cast)
{
	const struct type *type = syntax->type;

	TRY(check_expression(checker, syntax->left, out));

	if ((*out)->type->kind == TYPE_POINTER && type->kind == TYPE_POINTER &&
	    type_is_record(type->target))
		TRY(refuse_kernel_thread(checker, (*out)->type->target));
	if (type_is_record(type) && !type_is_complete(type))
		return error_at(syntax->position, "D_OP_INCOMPLETE", "%s is not defined",
				name_of(checker, type));
	if ((*out)->is_action || !can_cast((*out)->type, type))
		return error_at(syntax->position, "D_CAST_INVAL", "cannot cast %s to %s",
				name_of(checker, (*out)->type), name_of(checker, type));
	if (type_is_scalar(type) || type->kind == TYPE_STRING)
		return convert(checker, out, type);
	*out = node_retype(checker, *out, type);
	return NULL;
}
