/* The tracer runs on the machine that it traces, so the basic types are this compiler's own. */
#include "dlang/compile/type.h"

#include "base/text.h"

#define BASIC(type_kind, c_type)                                                                   \
	.kind = (type_kind), .name = #c_type, .size = sizeof(c_type), .alignment = _Alignof(c_type)
#define INTEGER(c_type) BASIC(TYPE_INTEGER, c_type), .is_signed = (c_type)-1 < 1

/* D can only copy and dump these, so they are arrays of words. */
#define OPAQUE(c_type)                                                                             \
	BASIC(TYPE_ARRAY, c_type), .target = &type_unsigned_long,                                  \
				   .length = sizeof(c_type) / (sizeof(long))

const struct type type_void = { .kind = TYPE_VOID, .name = "void" };
const struct type type_bool = { BASIC(TYPE_INTEGER, _Bool), .is_boolean = true };
const struct type type_char = { INTEGER(char) };
const struct type type_signed_char = { INTEGER(signed char) };
const struct type type_unsigned_char = { INTEGER(unsigned char) };
const struct type type_short = { INTEGER(short) };
const struct type type_unsigned_short = { INTEGER(unsigned short) };
const struct type type_int = { INTEGER(int) };
const struct type type_unsigned_int = { INTEGER(unsigned int) };
const struct type type_long = { INTEGER(long) };
const struct type type_unsigned_long = { INTEGER(unsigned long) };
const struct type type_long_long = { INTEGER(long long) };
const struct type type_unsigned_long_long = { INTEGER(unsigned long long) };
const struct type type_int128 = { OPAQUE(__int128) };
const struct type type_float = { BASIC(TYPE_FLOAT, float) };
const struct type type_double = { BASIC(TYPE_FLOAT, double) };
const struct type type_long_double = { BASIC(TYPE_FLOAT, long double) };
const struct type type_va_list = { OPAQUE(__builtin_va_list) };
const struct type type_string = { .kind = TYPE_STRING, .name = "string", .alignment = 1 };
const struct type type_stack = { .kind = TYPE_SYMBOLIC, .name = "stack" };
const struct type type_symbol = { .kind = TYPE_SYMBOLIC, .name = "symbol" };
const struct type type_translation = { .kind = TYPE_DYNAMIC, .name = "translation" };
const struct type type_aggregation = { .kind = TYPE_DYNAMIC, .name = "aggregation" };

const struct type *type_integer(uint64_t size, bool is_signed)
{
	switch (size) {
	case 1:
		return is_signed ? &type_signed_char : &type_unsigned_char;
	case 2:
		return is_signed ? &type_short : &type_unsigned_short;
	case 4:
		return is_signed ? &type_int : &type_unsigned_int;
	default:
		return is_signed ? &type_long : &type_unsigned_long;
	}
}

struct type *type_copy(struct arena *arena, const struct type *type)
{
	return arena_copy(arena, type, sizeof *type);
}

struct type *type_derive(struct arena *arena, enum type_kind kind, const struct type *target)
{
	struct type derived = { .kind = kind, .target = target, .depth = type_depth(target) + 1 };

	return type_copy(arena, &derived);
}

const struct type *type_pointer_to(struct arena *arena, const struct type *target)
{
	struct type *pointer = type_derive(arena, TYPE_POINTER, target);

	pointer->size = pointer->alignment = sizeof(void *);
	return pointer;
}

const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t length)
{
	struct type *array = type_derive(arena, TYPE_ARRAY, element);

	array->length = length;
	array->size = length * type_size(element);
	array->alignment = type_alignment(element);
	return array;
}

struct type *type_create_tagged(struct arena *arena, enum type_kind kind, const char *tag)
{
	const char *keyword = kind == TYPE_ENUM ? "enum" : kind == TYPE_UNION ? "union" : "struct";
	struct type tagged = {
		.kind = kind,
		.name = tag ? arena_printf(arena, "%s %s", keyword, tag) : keyword,
		.is_untagged = !tag,
		.body = ARENA_NEW(arena, struct type_body),
	};

	if (kind == TYPE_ENUM)
		*tagged.body = (struct type_body){ .size = 4, .alignment = 4, .is_signed = true };
	return type_copy(arena, &tagged);
}

const struct type *type_in_memory(struct arena *arena, const struct type *type, uint64_t strsize)
{
	if (type->kind != TYPE_STRING || type->size > 0)
		return type;

	struct type *sized = type_copy(arena, type);

	sized->size = strsize + 1;
	return sized;
}

uint64_t type_size(const struct type *type)
{
	return type->body ? type->body->size : type->size;
}

uint32_t type_alignment(const struct type *type)
{
	uint32_t alignment =
		type->body && !type->alignment ? type->body->alignment : type->alignment;

	return GREATER(alignment, 1);
}

uint32_t type_depth(const struct type *type)
{
	return type->body ? type->body->depth : type->depth;
}

bool type_is_signed(const struct type *type)
{
	return type->body ? type->body->is_signed : type->is_signed;
}

bool type_is_complete(const struct type *type)
{
	if (type->body)
		return type->body->is_complete;
	return type->kind == TYPE_ARRAY || type->kind == TYPE_STRING || type->size > 0;
}

bool type_is_integer(const struct type *type)
{
	return type->kind == TYPE_INTEGER || type->kind == TYPE_ENUM;
}

bool type_is_scalar(const struct type *type)
{
	return type_is_integer(type) || type->kind == TYPE_POINTER;
}

bool type_is_record(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

bool type_is_text(const struct type *type)
{
	if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
		return type->target->kind == TYPE_INTEGER && type->target->size == 1;
	return type->kind == TYPE_STRING;
}

bool type_is_held_by_address(const struct type *type)
{
	return type->kind == TYPE_STRING || type->kind == TYPE_ARRAY || type_is_record(type) ||
	       (type->kind == TYPE_FLOAT && type->size > sizeof(uint64_t));
}

/* Each source file of the traced program describes the types that it uses anew. */
static bool is_same_in_target(const struct type_body *a, const struct type_body *b)
{
	const char *first = a->native_name ? a->native_name : a->foreign_name;
	const char *second = b->native_name ? b->native_name : b->foreign_name;

	return first && second && text_equal(first, second) &&
	       (a->size == b->size || !a->is_complete || !b->is_complete);
}

bool type_equal(const struct type *a, const struct type *b)
{
	if (a->kind != b->kind)
		return false;
	if (a->body)
		return a->body == b->body || is_same_in_target(a->body, b->body);
	if (a->target)
		return a->length == b->length && type_equal(a->target, b->target);
	if (a->kind == TYPE_INTEGER || a->kind == TYPE_FLOAT)
		return a->size == b->size && a->is_signed == b->is_signed;
	return a->kind == TYPE_VOID || a->kind == TYPE_STRING || a == b;
}

uint64_t type_narrow(const struct type *type, uint64_t value)
{
	unsigned spare_bits = 64 - 8 * type_size(type);

	if (type->is_boolean)
		return value != 0;
	value <<= spare_bits;
	return type_is_signed(type) ? (uint64_t)((int64_t)value >> spare_bits)
				    : value >> spare_bits;
}

static bool is_anonymous_record(const struct member *member)
{
	return !member->name && type_is_record(member->type);
}

bool type_find_member(const struct type *record, const char *name, struct member *out)
{
	/* A class's bases come first, and its own members hide theirs. */
	for (size_t i = record->body->count; i-- > 0;) {
		const struct member *member = &record->body->members[i];

		if (member->name && text_equal(member->name, name)) {
			*out = *member;
			return true;
		}
		if (is_anonymous_record(member) && type_find_member(member->type, name, out)) {
			out->bit_offset += member->bit_offset;
			return true;
		}
	}
	return false;
}

void type_each_member(const struct type *record, void (*visit)(void *context, const char *name),
		      void *context)
{
	for (size_t i = 0; i < record->body->count; i++) {
		const struct member *member = &record->body->members[i];

		if (member->name)
			visit(context, member->name);
		else if (is_anonymous_record(member))
			type_each_member(member->type, visit, context);
	}
}

static void suggest(void *suggestions, const char *name)
{
	suggestions_offer(suggestions, name);
}

void type_suggest_members(const struct type *record, struct suggestions *suggestions)
{
	type_each_member(record, suggest, suggestions);
}

/* C spells a type inside out: each derivation wraps the declarator of the one before. */
const char *type_name(struct arena *arena, const struct type *type)
{
	const char *declarator = "";

	for (; !type->name; type = type->target) {
		if (type->kind != TYPE_POINTER && declarator[0] == '*')
			declarator = arena_printf(arena, "(%s)", declarator);
		if (type->kind == TYPE_POINTER)
			declarator = arena_printf(arena, "*%s", declarator);
		else if (type->kind == TYPE_ARRAY)
			declarator =
				arena_printf(arena, "%s[%.0zu]", declarator, (size_t)type->length);
		else
			declarator = arena_printf(arena, "%s%s", declarator,
						  type->kind == TYPE_FUNCTION ? "()" : "[...]");
	}
	return *declarator ? arena_printf(arena, "%s %s", type->name, declarator) : type->name;
}
