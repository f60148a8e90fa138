/*
 * Unary, binary and conditional operators.
 *
 * Operands are converted as in C, and arithmetic is done in 64 bits. An unsigned result is cut down
 * to its type. An int is not: its overflow is undefined in C, and in a script `seconds *
 * 1000000000` means the whole product.
 */
#include "dlang/compile/check/advice.h"

static const struct operator_rule {
	enum opcode if_signed, if_unsigned;
	const char *tag; /* for an operand that is no integer */
} operators[] = {
	[TOKEN_STAR] = { OP_MULTIPLY, OP_MULTIPLY, "D_OP_ARITH" },
	[TOKEN_SLASH] = { OP_DIVIDE_SIGNED, OP_DIVIDE_UNSIGNED, "D_OP_ARITH" },
	[TOKEN_PERCENT] = { OP_REMAINDER_SIGNED, OP_REMAINDER_UNSIGNED, "D_OP_INT" },
	[TOKEN_PLUS] = { OP_ADD, OP_ADD, "D_OP_INCOMPAT" },
	[TOKEN_MINUS] = { OP_SUBTRACT, OP_SUBTRACT, "D_OP_INCOMPAT" },
	[TOKEN_SHIFT_LEFT] = { OP_SHIFT_LEFT, OP_SHIFT_LEFT, "D_OP_INT" },
	[TOKEN_SHIFT_RIGHT] = { OP_SHIFT_RIGHT_SIGNED, OP_SHIFT_RIGHT_UNSIGNED, "D_OP_INT" },
	[TOKEN_AMPERSAND] = { OP_AND, OP_AND, "D_OP_INT" },
	[TOKEN_CARET] = { OP_XOR, OP_XOR, "D_OP_INT" },
	[TOKEN_BAR] = { OP_OR, OP_OR, "D_OP_INT" },
};

static struct error *operands_error(struct checker *checker, const char *tag, const char *spelling,
				    const struct node *left, const struct node *right)
{
	return error_at(checker->position, tag, "operator %s cannot take %s and %s%s", spelling,
			name_of(checker, left->type), name_of(checker, right->type),
			advice_on_operands(left, right));
}

static struct error *operand_error(struct checker *checker, const char *tag, enum token_kind sign,
				   const struct node *operand)
{
	return error_at(checker->position, tag, "operator %s cannot take %s%s",
			token_spelling(sign), name_of(checker, operand->type),
			operand->type->kind == TYPE_STRING ? "; compare it with NULL or \"\"" : "");
}

/* A constant that has outgrown an int is a long, as it would be if it were written out. */
static struct node *finish_arithmetic(struct checker *checker, struct node *result,
				      const struct type *type)
{
	if (!type_is_computed_wide(type))
		return narrow(checker, result, type);
	if (result->kind == NODE_INTEGER && type_narrow(type, result->value) != result->value)
		return result;
	return node_retype(checker, result, type);
}

static bool is_shift(enum token_kind sign)
{
	return sign == TOKEN_SHIFT_LEFT || sign == TOKEN_SHIFT_RIGHT;
}

/* A shift keeps its left type, but for the idiom 1 << arg0, which in DTrace can set any bit. */
static const struct type *result_type(enum token_kind sign, const struct node *left,
				      const struct node *right)
{
	if (sign == TOKEN_SHIFT_LEFT && node_is_constant(left) && !node_is_constant(right) &&
	    type_equal(left->type, &type_int) && type_size(right->type) == type_long.size)
		return &type_long;
	return is_shift(sign) ? promoted_type(left) : common_integer_type(left, right);
}

static struct error *apply_to_integers(struct checker *checker, enum token_kind sign,
				       struct node *left, struct node *right, struct node **out)
{
	const struct type *type = result_type(sign, left, right);
	enum opcode opcode =
		type_is_signed(type) ? operators[sign].if_signed : operators[sign].if_unsigned;

	if ((sign == TOKEN_SLASH || sign == TOKEN_PERCENT) && node_is_null(right))
		return error_at(checker->position, "D_DIV_ZERO", "this divides by zero");
	left = convert_operand(checker, left, type);
	right = is_shift(sign) ? right : convert_operand(checker, right, type);
	*out = finish_arithmetic(checker, node_operation(checker, opcode, &type_long, left, right),
				 type);
	return NULL;
}

/* The bytes between neighbours of what the node points to; 0 if it is no pointer to an object. */
static uint64_t stride_of(struct checker *checker, const struct node *node)
{
	if (node->type->kind == TYPE_STRING)
		return 1;
	return node->type->kind == TYPE_POINTER ? type_size(pointee_of(checker, node->type)) : 0;
}

static struct node *offset_pointer(struct checker *checker, enum opcode opcode,
				   struct node *pointer, struct node *count)
{
	const struct type *type = pointer->type->kind == TYPE_STRING ? &type_string : pointer->type;

	return node_operation(checker, opcode, type, pointer,
			      scale_index(checker, count, stride_of(checker, pointer)));
}

/* NULL if the operands do not suit. */
static struct node *apply_to_pointers(struct checker *checker, enum token_kind sign,
				      struct node *left, struct node *right)
{
	uint64_t stride = stride_of(checker, left);

	if (stride && type_is_integer(right->type))
		return offset_pointer(checker, operators[sign].if_signed, left, right);
	if (sign == TOKEN_PLUS && type_is_integer(left->type) && stride_of(checker, right))
		return offset_pointer(checker, OP_ADD, right, left);
	if (sign == TOKEN_MINUS && stride && stride == stride_of(checker, right) &&
	    pointers_are_compatible(left->type, right->type))
		return node_operation(checker, OP_DIVIDE_SIGNED, &type_long,
				      node_operation(checker, OP_SUBTRACT, &type_long, left, right),
				      node_integer(checker, &type_long, stride));
	return NULL;
}

struct error *apply_arithmetic(struct checker *checker, enum token_kind sign, struct node *left,
			       struct node *right, struct node **out)
{
	if (type_is_integer(left->type) && type_is_integer(right->type))
		return apply_to_integers(checker, sign, left, right, out);

	*out = NULL;
	if (sign == TOKEN_PLUS || sign == TOKEN_MINUS)
		*out = apply_to_pointers(checker, sign, decay(checker, left),
					 decay(checker, right));
	if (*out)
		return NULL;
	if (sign == TOKEN_PLUS && left->type->kind == TYPE_STRING &&
	    right->type->kind == TYPE_STRING)
		return error_at(checker->position, "D_OP_INCOMPAT",
				"operator + does not join strings; strjoin() does");
	return operands_error(checker, operators[sign].tag, token_spelling(sign), left, right);
}

static bool is_string_value(const struct type *type)
{
	return type->kind == TYPE_STRING || (type_is_record(type) && has_text_contents(type));
}

/* The type in which two values are compared, or that ?: gives; NULL if there is none. */
static const struct type *unify(struct checker *checker, struct node *left, struct node *right)
{
	if (type_is_integer(left->type) && type_is_integer(right->type))
		return common_integer_type(left, right);
	if (is_string_value(left->type) || is_string_value(right->type))
		return is_assignable(left, &type_string) && is_assignable(right, &type_string)
			       ? &type_string
			       : NULL;

	const struct type *a = decay(checker, left)->type, *b = decay(checker, right)->type;

	if (node_is_null(left) && type_is_scalar(b))
		return b;
	if (node_is_null(right) && type_is_scalar(a))
		return a;
	if (pointers_are_compatible(a, b))
		return b->target->kind == TYPE_VOID ? b : a;
	return NULL;
}

/* The machine has only < and <=. Operands are negated in place of swapped, to keep their order. */
static struct node *compare(struct checker *checker, enum token_kind sign, bool is_signed,
			    struct node *left, struct node *right)
{
	enum opcode less = is_signed ? OP_LESS_SIGNED : OP_LESS_UNSIGNED;
	enum opcode less_equal = is_signed ? OP_LESS_EQUAL_SIGNED : OP_LESS_EQUAL_UNSIGNED;

	if (sign == TOKEN_EQUAL || sign == TOKEN_NOT_EQUAL)
		return node_operation(checker, sign == TOKEN_EQUAL ? OP_EQUAL : OP_NOT_EQUAL,
				      &type_int, left, right);

	bool is_strict = sign == TOKEN_LESS || sign == TOKEN_GREATER_EQUAL;
	struct node *result =
		node_operation(checker, is_strict ? less : less_equal, &type_int, left, right);

	if (sign == TOKEN_LESS || sign == TOKEN_LESS_EQUAL)
		return result;
	return node_operation(checker, OP_NOT, &type_int, result, NULL);
}

static struct error *apply_comparison(struct checker *checker, enum token_kind sign,
				      struct node *left, struct node *right, struct node **out)
{
	const struct type *type = unify(checker, left, right);

	if (!type)
		return operands_error(checker, "D_OP_INCOMPAT", token_spelling(sign), left, right);
	left = convert_operand(checker, left, type);
	right = convert_operand(checker, right, type);
	if (type->kind == TYPE_STRING) {
		type = &type_int;
		left = node_operation(checker, OP_COMPARE_STRINGS, type, left, right);
		right = node_integer(checker, type, 0);
	}
	*out = compare(checker, sign, type_is_signed(type), left, right);
	return NULL;
}

struct node *node_conditional(struct checker *checker, struct node *condition, struct node *left,
			      struct node *right)
{
	if (condition->kind == NODE_INTEGER && right)
		return condition->value ? left : right;

	struct node *node = node_create(checker, NODE_CONDITIONAL, left->type);

	node->condition = condition;
	node->left = left;
	node->right = right;
	return node;
}

static struct error *apply_logic(struct checker *checker, enum token_kind sign, struct node *left,
				 struct node *right, struct node **out)
{
	if (!type_is_scalar(left->type) || !type_is_scalar(right->type))
		return operand_error(checker, "D_OP_SCALAR", sign,
				     type_is_scalar(left->type) ? right : left);

	right = node_operation(checker, OP_TEST, &type_int, right, NULL);
	if (sign == TOKEN_LOGICAL_AND)
		*out = node_conditional(checker, left, right, node_integer(checker, &type_int, 0));
	else if (sign == TOKEN_LOGICAL_OR)
		*out = node_conditional(checker, left, node_integer(checker, &type_int, 1), right);
	else
		*out = node_operation(checker, OP_XOR, &type_int,
				      node_operation(checker, OP_TEST, &type_int, left, NULL),
				      right);
	return NULL;
}

static bool is_statement_only(const struct node *node)
{
	return node->is_action || node->type->kind == TYPE_SYMBOLIC;
}

static struct error *apply_comma(struct checker *checker, struct node *left, struct node *right,
				 struct node **out)
{
	if (is_statement_only(left) || is_statement_only(right))
		return error_at(checker->position, "D_OP_ACT",
				"an action is a statement of its own; end it with \";\"");
	if (left->type->kind == TYPE_DYNAMIC || right->type->kind == TYPE_DYNAMIC)
		return operands_error(checker, "D_OP_DYN", ",", left, right);
	*out = node_create(checker, NODE_SEQUENCE, right->type);
	(*out)->list = node_list_create(checker, 2);
	(*out)->list.items[0] = left;
	(*out)->list.items[1] = right;
	return NULL;
}

CHECK_RULE(check_binary)
{
	struct node *left = NULL, *right = NULL;

	TRY(check_expression(checker, syntax->left, &left));
	checker->string_operand = left->type->kind == TYPE_STRING ? syntax->right : NULL;
	TRY(check_expression(checker, syntax->right, &right));
	switch (syntax->sign) {
	case TOKEN_COMMA:
		return apply_comma(checker, left, right, out);
	case TOKEN_LOGICAL_AND:
	case TOKEN_LOGICAL_XOR:
	case TOKEN_LOGICAL_OR:
		return apply_logic(checker, syntax->sign, left, right, out);
	case TOKEN_LESS:
	case TOKEN_LESS_EQUAL:
	case TOKEN_GREATER:
	case TOKEN_GREATER_EQUAL:
	case TOKEN_EQUAL:
	case TOKEN_NOT_EQUAL:
		note_sign_test(checker, syntax, left, right);
		return apply_comparison(checker, syntax->sign, left, right, out);
	default:
		return apply_arithmetic(checker, syntax->sign, left, right, out);
	}
}

static struct error *apply_sign(struct checker *checker, enum token_kind sign,
				struct node **operand)
{
	enum opcode opcode = sign == TOKEN_TILDE   ? OP_COMPLEMENT
			     : sign == TOKEN_MINUS ? OP_NEGATE
						   : OP_MOVE;

	if (!type_is_integer((*operand)->type))
		return operand_error(checker, sign == TOKEN_TILDE ? "D_OP_INT" : "D_OP_ARITH", sign,
				     *operand);
	*operand = finish_arithmetic(checker,
				     node_operation(checker, opcode, &type_long, *operand, NULL),
				     promoted_type(*operand));
	return NULL;
}

CHECK_RULE(check_unary)
{
	if (syntax->sign == TOKEN_STAR)
		return check_dereference(checker, syntax, out);
	if (syntax->sign == TOKEN_AMPERSAND)
		return check_address_of(checker, syntax, out);

	TRY(check_expression(checker, syntax->left, out));

	const struct type *type = (*out)->type;

	if (syntax->sign == TOKEN_NOT) {
		if (!type_is_scalar(type))
			return operand_error(checker, "D_OP_SCALAR", syntax->sign, *out);
		*out = node_operation(checker, OP_NOT, &type_int, *out, NULL);
		return NULL;
	}
	if (syntax->sign != TOKEN_STRINGOF)
		return apply_sign(checker, syntax->sign, out);
	if (!type_is_scalar(type) && type->kind != TYPE_ARRAY && type->kind != TYPE_STRING &&
	    !has_contents(type))
		return operand_error(checker, "D_STRINGOF_TYPE", syntax->sign, *out);
	*out = convert_to_string(checker, *out);
	return NULL;
}

static struct error *join_branches(struct checker *checker, struct node *condition,
				   struct node *left, struct node *right, struct node **out)
{
	const struct type *type = unify(checker, left, right);

	if (is_statement_only(left) || is_statement_only(right))
		return error_at(checker->position, "D_OP_ACT",
				"?: can choose an action only by a constant; use if and else");
	if (!type && left->type->kind != TYPE_DYNAMIC && type_equal(left->type, right->type))
		type = left->type;
	if (!type)
		return operands_error(checker, "D_OP_INCOMPAT", "?:", left, right);
	left = convert_operand(checker, left, type);
	right = convert_operand(checker, right, type);
	*out = node_conditional(checker, condition, left, right);
	return NULL;
}

/* Scripts select whole statements with constants, so the other branch is not even checked. */
CHECK_RULE(check_conditional)
{
	struct node *condition = NULL, *left = NULL, *right = NULL;

	TRY(check_expression(checker, syntax->condition, &condition));
	if (node_is_constant(condition))
		return check_expression(checker, condition->value ? syntax->left : syntax->right,
					out);

	TRY(check_expression(checker, syntax->left, &left));
	TRY(check_expression(checker, syntax->right, &right));
	if (!type_is_scalar(condition->type))
		return operand_error(checker, "D_OP_SCALAR", TOKEN_QUESTION, condition);
	return join_branches(checker, condition, left, right, out);
}
