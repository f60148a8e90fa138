/* Reaching into memory: members, elements, * and &. */
#include <inttypes.h>

#include "base/text.h"
#include "dlang/compile/check/checker.h"
#include "dlang/compile/limits.h"
#include "dlang/options.h"

const struct type *pointee_of(const struct checker *checker, const struct type *pointer)
{
	if (pointer->kind == TYPE_STRING)
		return &type_char;
	return type_in_memory(&checker->program->arena, pointer->target,
			      checker_options(checker)->strsize);
}

struct node *scale_index(struct checker *checker, struct node *index, uint64_t stride)
{
	if (stride == 1)
		return index;
	return node_operation(checker, OP_MULTIPLY, &type_long, index,
			      node_integer(checker, &type_long, stride));
}

struct error *check_find_member(struct arena *arena, const struct type *record,
				const struct syntax *name, const char *tag, struct member *out)
{
	struct suggestions suggestions = { .misspelt = name->text };

	if (type_find_member(record, name->text, out))
		return NULL;
	type_suggest_members(record, &suggestions);
	return error_at_misspelling(
		name->position, tag,
		arena_printf(arena, "%s has no member ", type_name(arena, record)), &suggestions);
}

/* A bit-field is read through the fewest whole bytes, as a power of two, that its record has. */
static struct error *locate_bits(struct checker *checker, const struct member *member,
				 uint64_t record_size, struct node *node)
{
	uint64_t end = align_up(member->bit_offset + member->bit_width, 8) / 8;

	node->bit_width = member->bit_width;
	node->unit_size = 1;
	while (node->value + node->unit_size < end)
		node->unit_size *= 2;
	if (node->unit_size > sizeof(uint64_t))
		return error_at(checker->position, "D_OP_INCOMPAT",
				"the packed bit-field %s lies in more than 8 bytes", member->name);
	if (node->value + node->unit_size > record_size && record_size >= node->unit_size)
		node->value = record_size - node->unit_size;
	node->bit_shift = member->bit_offset - 8 * node->value;
	return NULL;
}

struct error *select_member(struct checker *checker, struct node *base, const struct member *member,
			    struct node **out)
{
	const struct type *record = type_is_record(base->type) ? base->type : base->type->target;

	*out = node_memory(checker, member->type, base, member->bit_offset / 8);
	return member->bit_width ? locate_bits(checker, member, type_size(record), *out) : NULL;
}

struct error *refuse_kernel_thread(struct checker *checker, const struct type *pointee)
{
	if (pointee->kind != TYPE_VOID || !text_equal(pointee->name, "kthread_t"))
		return NULL;
	return error_at(checker->position, "D_OP_SOU",
			"curthread and curproc point into the kernel, which is out of reach; "
			"use pid, ppid, tid, execname, curpsinfo, curlwpsinfo or fds[]");
}

static struct error *check_member_sign(struct checker *checker, const struct syntax *syntax,
				       bool is_pointer, const struct type *record)
{
	TRY(refuse_kernel_thread(checker, record));
	if (syntax->sign == TOKEN_ARROW && !is_pointer)
		return error_at(syntax->position, "D_OP_PTR", "-> needs a pointer, not %s%s",
				name_of(checker, record),
				type_is_record(record) ? "; use ."
				: type_is_integer(record)
					? "; cast it, as in ((struct NAME *)arg0)->MEMBER, or with "
					  "debug information write args[0]"
					: "");
	if (syntax->sign != TOKEN_ARROW && is_pointer)
		return error_at(syntax->position, "D_OP_SOU", "this is a pointer to %s; use ->",
				name_of(checker, record));
	if (!type_is_record(record))
		return error_at(syntax->position, "D_OP_SOU", "%s is no struct or union",
				name_of(checker, record));
	if (!type_is_complete(record))
		return error_at(syntax->position, "D_OP_INCOMPLETE",
				"%s is not defined; declare it, or #include its header with -C%s",
				name_of(checker, record), foreign_absence(checker, record));
	return NULL;
}

static struct error *member_of(struct checker *checker, struct node *base,
			       const struct syntax *syntax, const char *missing_tag,
			       struct node **out)
{
	struct member member;

	if (base->kind == NODE_TRANSLATION) {
		TRY(check_member_sign(checker, syntax, base->is_pointer, base->translator->output));
		return translate_member(checker, base, syntax, out);
	}
	base = decay(checker, base);

	bool is_pointer = base->type->kind == TYPE_POINTER;
	const struct type *record = is_pointer ? base->type->target : base->type;

	TRY(check_member_sign(checker, syntax, is_pointer, record));
	if (!type_find_member(record, syntax->text, &member))
		TRY(enter_virtual_base(checker, syntax->text, &base, &record));
	TRY(check_find_member(checker->scratch, record, syntax, missing_tag, &member));
	return select_member(checker, base, &member, out);
}

CHECK_RULE(check_member)
{
	if (is_foreign_member(checker, syntax))
		return check_foreign_member(checker, syntax, out);
	TRY(check_expression(checker, syntax->left, out));
	return member_of(checker, *out, syntax, "D_TYPE_MEMBER", out);
}

static struct error *dereference(struct checker *checker, struct node *base, struct node **out)
{
	const struct type *type = base->type;

	if (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY && type->kind != TYPE_STRING)
		return error_at(checker->position, "D_DEREF_NONPTR", "%s is no pointer or array",
				name_of(checker, type));

	const struct type *pointee = pointee_of(checker, type);

	TRY(refuse_kernel_thread(checker, pointee));
	if (pointee->kind == TYPE_VOID || pointee->kind == TYPE_FUNCTION)
		return error_at(checker->position,
				pointee->kind == TYPE_VOID ? "D_DEREF_VOID" : "D_DEREF_FUNC",
				"cast this %s to a pointer to what it holds",
				name_of(checker, type));
	if (type->kind == TYPE_STRING)
		base = node_retype(checker, base, pointer_to(checker, pointee));
	*out = node_memory(checker, pointee, base, 0);
	return NULL;
}

/* <errno.h> defines errno as *__errno_location(), which is to mean D's errno still. */
static bool is_c_errno(const struct syntax *operand)
{
	return operand->kind == SYNTAX_CALL && text_equal(operand->text, "__errno_location");
}

CHECK_RULE(check_dereference)
{
	struct syntax errno_name = { SYNTAX_NAME, .position = syntax->position, .text = "errno" };

	if (is_c_errno(syntax->left))
		return check_name(checker, &errno_name, out);
	TRY(check_expression(checker, syntax->left, out));
	if ((*out)->kind != NODE_TRANSLATION || !(*out)->is_pointer)
		return dereference(checker, *out, out);
	*out = arena_copy(checker->scratch, *out, sizeof **out);
	(*out)->is_pointer = false;
	return NULL;
}

/* Arrays of one element, like those of none, stand for a tail of any length. */
static struct error *bound_index(struct checker *checker, const struct type *array,
				 struct node **index)
{
	if (array->kind != TYPE_ARRAY || array->length <= 1)
		return NULL;
	if (!node_is_constant(*index))
		*index = node_with_immediate(checker, OP_CHECK_INDEX, &type_long, *index,
					     array->length);
	else if ((*index)->value >= array->length)
		return error_at((*index)->position, "D_ARR_BOUNDS",
				"index %" PRId64 " is outside %s", (int64_t)(*index)->value,
				name_of(checker, array));
	return NULL;
}

struct error *index_value(struct checker *checker, struct node *base, const struct syntax *indices,
			  struct node **out)
{
	struct node *index = NULL;

	if (indices->next)
		return error_at(indices->next->position, "D_ARR_BADREF",
				"%s is no associative array, so it takes one index",
				name_of(checker, base->type));
	TRY(check_expression(checker, indices, &index));
	if (!type_is_integer(index->type) ||
	    (base->type->kind == TYPE_POINTER && base->type->target->kind == TYPE_VOID))
		return error_at(indices->position, "D_OP_INCOMPAT", "%s cannot be indexed by %s",
				name_of(checker, base->type), name_of(checker, index->type));
	TRY(bound_index(checker, base->type, &index));
	TRY(dereference(checker, base, out));
	(*out)->right = scale_index(checker, index, type_size((*out)->type));
	return NULL;
}

/* Whether it lies at a constant address, as in &((struct s *)0)->member. */
static bool fold_address(const struct node *node, uint64_t *address)
{
	if (node->kind != NODE_MEMORY || (node->right && node->right->kind != NODE_INTEGER))
		return false;
	*address += node->value + (node->right ? node->right->value : 0);
	if (node->left->kind != NODE_INTEGER)
		return node->left->type->kind != TYPE_POINTER && fold_address(node->left, address);
	*address += node->left->value;
	return true;
}

CHECK_RULE(check_address_of)
{
	struct node *operand = NULL;
	uint64_t address = 0;

	TRY(check_foreign_address(checker, syntax->left, out));
	if (*out)
		return NULL;
	TRY(check_expression(checker, syntax->left, &operand));
	if (operand->kind == NODE_VARIABLE || operand->kind == NODE_AGGREGATION ||
	    (operand->is_lvalue && syntax->left->kind == SYNTAX_NAME &&
	     !strchr(syntax->left->text, '`')))
		return error_at(syntax->position, "D_ADDROF_VAR",
				"a variable has no address; its elements and members have");
	if (operand->kind != NODE_MEMORY)
		return error_at(syntax->position, "D_ADDROF_LVAL", "this value has no address");
	if (operand->bit_width)
		return error_at(syntax->position, "D_ADDROF_BITFIELD",
				"a bit-field has no address");

	*out = node_create(checker, fold_address(operand, &address) ? NODE_INTEGER : NODE_ADDRESS,
			   pointer_to(checker, operand->type));
	(*out)->left = operand;
	(*out)->value = address;
	return NULL;
}

/* Applies the members and indices of the path to `root`. */
static struct error *follow_path(struct checker *checker, const struct syntax *path,
				 struct node *root, unsigned depth, struct node **out)
{
	*out = root;
	if (!path)
		return NULL;
	if (depth == NESTING_LIMIT)
		return error_too_deep(path->position);
	TRY(follow_path(checker, path->left, root, depth + 1, out));
	if (path->kind == SYNTAX_INDEX)
		return index_value(checker, *out, path->list, out);
	return member_of(checker, *out, path, "D_UNKNOWN", out);
}

CHECK_RULE(check_offsetof)
{
	struct node *null = node_integer(checker, pointer_to(checker, syntax->type), 0),
		    *member = NULL;
	uint64_t offset = 0;

	if (!type_is_record(syntax->type) || !type_is_complete(syntax->type))
		return error_at(syntax->position, "D_OFFSETOF_TYPE",
				"offsetof needs a struct or union that is defined, not %s%s",
				name_of(checker, syntax->type),
				foreign_absence(checker, syntax->type));
	TRY(follow_path(checker, syntax->left, node_memory(checker, syntax->type, null, 0), 0,
			&member));
	if (member->bit_width)
		return error_at(syntax->left->position, "D_OFFSETOF_BITFIELD",
				"a bit-field has no offset in bytes");
	if (!fold_address(member, &offset))
		return error_at(syntax->position, "D_OFFSETOF_TYPE",
				"offsetof needs constant indices");
	*out = node_integer(checker, &type_unsigned_long, offset);
	return NULL;
}
