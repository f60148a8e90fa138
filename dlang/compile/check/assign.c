/* Assignment, which is also how most variables come to be. */
#include "dlang/compile/check/advice.h"

bool may_point_to_scratch(const struct node *node)
{
	switch (node->kind) {
	case NODE_INTEGER:
	case NODE_STRING:
		return false;
	case NODE_VARIABLE:
		return node->variable->may_hold_scratch && type_is_scalar(node->type);
	case NODE_ADDRESS:
		while (node->left->kind == NODE_MEMORY && node->left->type->kind != TYPE_POINTER)
			node = node->left;
		return may_point_to_scratch(node->left);
	case NODE_OPERATION:
		return (node->left && may_point_to_scratch(node->left)) ||
		       (node->right && may_point_to_scratch(node->right));
	default:
		return true;
	}
}

static struct error *require_writable(struct checker *checker, const struct node *target)
{
	if (!target->is_lvalue)
		return error_at(checker->position, "D_OP_LVAL",
				"only a variable, an element or a member can be assigned");
	if (!target->is_writable)
		return error_at(checker->position, "D_OP_WRITE", "this is read-only");
	return NULL;
}

/* What is stored in a bit-field is also the value of the assignment. */
static struct node *fit_to_target(struct checker *checker, const struct node *target,
				  struct node *value)
{
	if (target->kind == NODE_VARIABLE)
		target->variable->may_hold_scratch |= may_point_to_scratch(value);
	if (target->kind != NODE_MEMORY || !target->bit_width)
		return value;
	return node_with_immediate(checker,
				   type_is_signed(target->type) ? OP_SIGN_EXTEND : OP_ZERO_EXTEND,
				   target->type, value, target->bit_width);
}

/* An array of characters is assigned as a string of that size. */
static struct node *as_sized_string(struct checker *checker, struct node *array)
{
	return node_memory(
		checker,
		type_in_memory(&checker->program->arena, &type_string, array->type->size - 1),
		array, 0);
}

struct error *assign_value(struct checker *checker, struct node *target, struct node *value,
			   struct node **out)
{
	const struct type *type = target->type;

	if (type->kind == TYPE_ARRAY && type_is_text(type) && type->size &&
	    value->type->kind == TYPE_STRING)
		target = as_sized_string(checker, target);
	else if (type->kind == TYPE_ARRAY)
		return error_at(checker->position, "D_OP_ARRFUN",
				"an array cannot be assigned as a whole; assign its elements");
	if (!is_assignable(value, target->type) || !type_is_complete(type))
		return error_at(checker->position, "D_OP_INCOMPAT", "cannot assign %s to %s",
				name_of(checker, value->type), name_of(checker, type));
	TRY(require_writable(checker, target));
	TRY(convert(checker, &value, target->type));

	checker->assignment_count++;

	/* A struct that is set to 0 has no address to give. */
	*out = node_create(checker, NODE_ASSIGN,
			   type_is_record(type) && node_is_null(value) ? value->type
								       : target->type);
	(*out)->left = target;
	(*out)->right = fit_to_target(checker, target, value);
	return NULL;
}

static struct error *type_for_new_variable(struct checker *checker, const struct node *value,
					   const struct type **out)
{
	*out = value->type->kind == TYPE_STRING ? &type_string : value->type;
	if (value->kind == NODE_TRANSLATION && !value->is_pointer)
		*out = value->translator->output;
	if ((*out)->kind == TYPE_DYNAMIC)
		return error_at(checker->position, "D_OP_DYN", "a variable cannot hold a whole %s",
				(*out)->name);
	if (value->is_action || value->kind == NODE_SYMBOLIC)
		return error_at(value->position, "D_CG_EXPR",
				"an action gives no value that a variable could hold");
	if (!type_is_complete(*out))
		return error_at(checker->position, "D_OP_INCOMPAT", "a variable cannot hold %s",
				name_of(checker, *out));
	return NULL;
}

/* Widens a variable that is about to be assigned, unless it is declared. */
static void make_room(struct checker *checker, struct node *target, const struct type *given,
		      bool is_maybe_negative)
{
	target->variable->holds_negatives |= is_maybe_negative;
	widen_variable(checker->program, target->variable, given);
	target->type = target->variable->type;
}

/* The syntax tells, since a difference of constants has been folded in its node. */
static bool is_difference(const struct syntax *value)
{
	switch (value->kind) {
	case SYNTAX_UNARY:
		return value->sign == TOKEN_MINUS;
	case SYNTAX_BINARY:
		if (value->sign != TOKEN_PLUS && value->sign != TOKEN_STAR)
			return value->sign == TOKEN_MINUS;
		return is_difference(value->left) || is_difference(value->right);
	case SYNTAX_CONDITIONAL:
		return is_difference(value->left) || is_difference(value->right);
	case SYNTAX_ASSIGN:
		return is_difference(value->right);
	default:
		return false;
	}
}

/*
 * After `left = 0`, the value of `left = strlen(text) - 5` is meant as signed, whatever C says.
 * After `i = -1`, the constant of `i = 0xdeadbeef` is a pattern of bits that fits, and no quantity.
 */
static bool is_meant_as_signed(const struct variable_definition *variable,
			       const struct syntax *value)
{
	return variable->began_signed &&
	       (is_difference(value) || (value->is_hexadecimal && variable->holds_negatives));
}

static void make_room_for_value(struct checker *checker, struct node *target,
				const struct syntax *syntax, const struct node *value)
{
	if (target->kind != NODE_VARIABLE)
		return;
	if (type_is_integer(value->type) && !type_is_signed(value->type) &&
	    is_meant_as_signed(target->variable, syntax))
		make_room(checker, target, type_integer(type_size(value->type), true), true);
	else
		make_room(checker, target, value->type, may_be_negative(value));
}

static bool is_aggregation(const struct syntax *target)
{
	return (target->kind == SYNTAX_INDEX ? target->left : target)->kind == SYNTAX_AGGREGATION;
}

CHECK_RULE(check_assign)
{
	struct node *target = NULL, *value = NULL;
	const struct type *type = NULL;

	if (is_aggregation(syntax->left))
		return check_aggregate(checker, syntax, out);
	if (syntax->left->kind == SYNTAX_INDEX && is_aggregation(syntax->left->left))
		return check_expression(checker, syntax->left, out);

	TRY(check_expression(checker, syntax->right, &value));
	TRY(advise_on_plain_target(syntax, value));
	if (undefined_target(checker, syntax->left)) {
		value = characters_as_string(checker, value);
		if (type_is_record(value->type) && has_text_contents(value->type))
			value = contents_as_string(checker, value);
		TRY(type_for_new_variable(checker, value, &type));
		TRY(define_variable(checker, syntax->left, type, &target));
	} else {
		TRY(check_expression(checker, syntax->left, &target));
	}
	make_room_for_value(checker, target, syntax->right, value);
	return assign_value(checker, target, value, out);
}

static struct error *update(struct checker *checker, enum token_kind sign, struct node *target,
			    struct node *operand, struct node **out)
{
	struct node *old_value = node_create(checker, NODE_HELD, target->type), *result = NULL;

	*out = node_create(checker, NODE_UPDATE, target->type);
	(*out)->left = target;
	old_value->holder = *out;
	TRY(apply_arithmetic(checker, sign, old_value, operand, &result));
	if (!is_assignable(result, target->type))
		return error_at(checker->position, "D_OP_INCOMPAT", "cannot assign %s to %s",
				name_of(checker, result->type), name_of(checker, target->type));
	TRY(require_writable(checker, target));
	(*out)->right =
		fit_to_target(checker, target, convert_scalar(checker, result, target->type));
	return NULL;
}

static struct error *check_steppable(struct checker *checker, const struct node *node)
{
	if (!type_is_scalar(node->type))
		return error_at(checker->position, "D_OP_SCALAR",
				"only integers and pointers can be stepped, not %s",
				name_of(checker, node->type));
	if (node->type->kind == TYPE_POINTER && !type_is_complete(node->type->target))
		return error_at(checker->position, "D_OP_VFPTR",
				"%s points to something of unknown size; cast it to char *",
				name_of(checker, node->type));
	return NULL;
}

/* After `n = 0`, `n += size` and `n -= size` keep a balance, which can fall below zero. */
static void make_room_for_update(struct checker *checker, enum token_kind sign, struct node *target,
				 const struct node *operand)
{
	if (target->kind != NODE_VARIABLE || sign == TOKEN_SHIFT_LEFT || sign == TOKEN_SHIFT_RIGHT)
		return;

	/* Among unsigned numbers, `hash ^= c` and `sum += c` are meant to wrap. */
	if (target->variable->began_signed)
		make_room(checker, target, operand->type,
			  sign == TOKEN_PLUS || sign == TOKEN_MINUS || may_be_negative(operand));
	else if (type_size(operand->type) > type_size(target->type))
		make_room(checker, target, operand->type, may_be_negative(operand));
}

CHECK_RULE(check_update)
{
	struct node *target = NULL, *operand = NULL;
	const struct syntax *name = undefined_target(checker, syntax->left);

	TRY(advise_on_aggregation_update(syntax));
	if (name)
		return explain_undefined(checker, name, "D_VAR_UNDEF");
	TRY(check_expression(checker, syntax->left, &target));
	TRY(check_expression(checker, syntax->right, &operand));
	if (syntax->sign == TOKEN_PLUS || syntax->sign == TOKEN_MINUS) {
		if (type_is_scalar(target->type) && type_is_scalar(operand->type))
			TRY(check_steppable(checker, operand));
		if (type_is_scalar(operand->type))
			TRY(check_steppable(checker, target));
	}
	make_room_for_update(checker, syntax->sign, target, operand);
	return update(checker, syntax->sign, target, operand, out);
}

CHECK_RULE(check_step)
{
	struct node *target = NULL;

	TRY(advise_on_aggregation_update(syntax));
	if (undefined_target(checker, syntax->left))
		TRY(define_variable(checker, syntax->left, &type_long, &target));
	else
		TRY(check_expression(checker, syntax->left, &target));
	TRY(check_steppable(checker, target));
	if (target->kind == NODE_VARIABLE && syntax->sign != TOKEN_INCREMENT)
		make_room(checker, target, target->type, target->variable->began_signed);
	TRY(update(checker, syntax->sign == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS, target,
		   node_integer(checker, &type_int, 1), out));
	(*out)->gives_old_value = syntax->is_postfix;
	return NULL;
}
