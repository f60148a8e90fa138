/*
 * From DWARF's type entries to native types.
 *
 * A type is read together with all that it is derived from, but a struct's members wait until they
 * are needed (records.c). Every honest cycle passes through a member, so one met here is damage.
 */
#include "symbols/dwarf/reader.h"

#include <string.h>

enum { POINTER_SIZE = 8, WIDEST_SCALAR = 32 };

static const struct native_type void_type = { .kind = NATIVE_VOID, .name = "void" };
static const struct native_type byte_type = { NATIVE_INTEGER, "unsigned char", .size = 1 };

struct error *type_of(struct debug_info *info, Dwarf_Die *die, const struct native_type **out)
{
	Dwarf_Die type;

	*out = &void_type;
	if (!dwarf_hasattr_integrate(die, DW_AT_type))
		return NULL;
	if (!die_reference(die, DW_AT_type, &type))
		return damaged(info, die, "its type is nowhere");
	return type_read(info, &type, out);
}

/* For what we cannot take apart. */
static void make_bytes(struct native_type *type, uint64_t size)
{
	*type = (struct native_type){ NATIVE_ARRAY, .target = &byte_type, .count = size };
}

/* It is shown as bytes, but travels where other floating-point numbers do. */
static void make_decimal(struct native_type *type)
{
	make_bytes(type, type->size);
	type->is_vector = true;
}

static void make_complex(struct debug_info *info, struct native_type *type)
{
	struct native_type *half = ARENA_NEW(&info->arena, struct native_type);
	const char *name = strchr(type->name, ' ');

	*half = (struct native_type){ NATIVE_FLOAT, name ? name + 1 : "float",
				      .size = type->size / 2 };
	const struct native_member members[] = { { "real", half, 0, 0 },
						 { "imag", half, half->size * 8, 0 } };
	type->kind = NATIVE_STRUCT;
	type->is_complex = true;
	type->alignment = native_type_alignment(half);
	type->members = arena_copy(&info->arena, members, sizeof members);
	type->count = COUNT_OF(members);
}

static struct error *read_base(struct debug_info *info, Dwarf_Die *die, struct native_type *type)
{
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);

	type->name = dwarf_diename(die);
	type->size = die_number(die, DW_AT_byte_size, 0);
	if (!type->name || type->size > WIDEST_SCALAR)
		return damaged(info, die, "a basic type has no name, or an impossible size");

	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->is_character = encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char;
	type->is_boolean = encoding == DW_ATE_boolean;
	if (type->size == 0) /* Rust's () and ! */
		type->kind = NATIVE_VOID;
	else if (encoding == DW_ATE_float)
		type->kind = NATIVE_FLOAT;
	else if (encoding == DW_ATE_complex_float)
		make_complex(info, type);
	else if (encoding == DW_ATE_decimal_float)
		make_decimal(type);
	return NULL;
}

static struct error *read_pointer(struct debug_info *info, Dwarf_Die *die, struct native_type *type)
{
	type->name = dwarf_diename(die); /* Rust names its pointers */
	type->size = POINTER_SIZE;
	type->is_reference =
		dwarf_tag(die) != DW_TAG_pointer_type || (type->name && *type->name == '&');
	type->find_contents = contents_of_pointer;
	return type_of(info, die, &type->target);
}

/* To a data member it is an offset; to a method, an address and an adjustment. */
static struct error *read_member_pointer(struct debug_info *info, Dwarf_Die *die,
					 struct native_type *type)
{
	const struct native_type *member;

	TRY(type_of(info, die, &member));
	type->name = "member_pointer";
	type->size = member->kind == NATIVE_FUNCTION ? 2 * POINTER_SIZE : POINTER_SIZE;
	type->alignment = POINTER_SIZE;
	return NULL;
}

/* C++'s nullptr_t, or an assembler's "I cannot say". */
static struct error *read_unspecified(UNUSED struct debug_info *info, Dwarf_Die *die,
				      struct native_type *type)
{
	if (dwarf_diename(die))
		*type = (struct native_type){ NATIVE_POINTER, .size = POINTER_SIZE,
					      .target = &void_type };
	else
		*type = void_type;
	return NULL;
}

static struct error *read_alias(struct debug_info *info, Dwarf_Die *die, struct native_type *type)
{
	if (!type->name)
		type->name = die_qualified_name(info, die);
	if (!type->name)
		return damaged(info, die, "a typedef has no name");
	return type_of(info, die, &type->target);
}

/* 0 for a flexible or variable length. */
static uint64_t dimension_length(Dwarf_Die *subrange)
{
	return die_number(subrange, DW_AT_count, die_number(subrange, DW_AT_upper_bound, -1) + 1);
}

/* One entry lists all dimensions, outermost first. */
static struct error *read_array(struct debug_info *info, Dwarf_Die *die, struct native_type *type)
{
	const struct native_type *element;
	unsigned dimensions = 0;

	TRY(type_of(info, die, &element));
	type->is_vector = die_flag(die, DW_AT_GNU_vector);
	DIE_EACH_CHILD(subrange, die) {
		if (dimensions == DEEPEST_NESTING)
			return damaged(info, die, "an array has too many dimensions");
		if (dimensions++ > 0) {
			struct native_type *row = ARENA_NEW(&info->arena, struct native_type);

			row->kind = NATIVE_ARRAY;
			type->target = row;
			type = row;
		}
		type->count = dimension_length(&subrange);
	}
	type->target = element;
	return NULL;
}

bool constant_read(Dwarf_Attribute *attribute, const struct native_type *type, int64_t *out)
{
	Dwarf_Word bits;

	/* Compilers write a negative number as sdata, or in the full width of its type. */
	if (dwarf_formudata(attribute, &bits) != 0)
		return false;

	unsigned spare = type->size > 0 && type->size < sizeof bits ? 64 - 8 * type->size : 0;
	*out = type->is_signed ? (int64_t)(bits << spare) >> spare : (int64_t)bits;
	return true;
}

static struct error *read_enum(struct debug_info *info, Dwarf_Die *die, struct native_type *type)
{
	AUTO_VECTOR VECTOR(struct native_enumerator) all = { 0 };
	const struct native_type *underlying;

	TRY(type_of(info, die, &underlying));
	underlying = native_type_resolve(underlying);
	type->name = die_qualified_name(info, die);
	type->size = die_number(die, DW_AT_byte_size, underlying->size ? underlying->size : 4);
	type->is_signed = underlying->kind != NATIVE_INTEGER || underlying->is_signed;
	DIE_EACH_CHILD(child, die) {
		struct native_enumerator one = { .name = dwarf_diename(&child) };
		Dwarf_Attribute value;

		if (one.name &&
		    constant_read(dwarf_attr(&child, DW_AT_const_value, &value), type, &one.value))
			vector_push(&all, one);
	}
	type->count = all.count;
	type->enumerators = arena_copy(&info->arena, all.items, all.count * sizeof *all.items);
	return NULL;
}

static struct error *read_record(struct debug_info *info, Dwarf_Die *die, struct native_type *type)
{
	type->name = die_qualified_name(info, die);
	type->read_members = record_read_members;
	type->find_contents = contents_of_record;
	return NULL;
}

static struct error *read_function(struct debug_info *info, Dwarf_Die *die,
				   struct native_type *type)
{
	AUTO_VECTOR VECTOR(struct native_member) all = { 0 };

	/* For Go this is a pointer to a closure, whose parameters may be of this very type. */
	if (dwarf_hasattr(die, DW_AT_byte_size) && dwarf_diename(die)) {
		*type = (struct native_type){ NATIVE_POINTER, dwarf_diename(die), POINTER_SIZE,
					      .target = &void_type };
		return NULL;
	}
	TRY(type_of(info, die, &type->target));
	DIE_EACH_CHILD(child, die) {
		struct native_member parameter = { 0 };

		type->is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		TRY(type_of(info, &child, &parameter.type));
		vector_push(&all, parameter);
	}
	type->count = all.count;
	type->members = arena_copy(&info->arena, all.items, all.count * sizeof *all.items);
	return NULL;
}

static const struct type_reader {
	int tag;
	enum native_kind kind;
	struct error *(*read)(struct debug_info *info, Dwarf_Die *die, struct native_type *type);
	const char *name;
} type_readers[] = {
	{ DW_TAG_base_type, NATIVE_INTEGER, read_base, NULL },
	{ DW_TAG_pointer_type, NATIVE_POINTER, read_pointer, NULL },
	{ DW_TAG_reference_type, NATIVE_POINTER, read_pointer, NULL },
	{ DW_TAG_rvalue_reference_type, NATIVE_POINTER, read_pointer, NULL },
	{ DW_TAG_ptr_to_member_type, NATIVE_INTEGER, read_member_pointer, NULL },
	{ DW_TAG_unspecified_type, NATIVE_VOID, read_unspecified, NULL },
	{ DW_TAG_typedef, NATIVE_TYPEDEF, read_alias, NULL },
	{ DW_TAG_const_type, NATIVE_QUALIFIED, read_alias, "const" },
	{ DW_TAG_volatile_type, NATIVE_QUALIFIED, read_alias, "volatile" },
	{ DW_TAG_restrict_type, NATIVE_QUALIFIED, read_alias, "restrict" },
	{ DW_TAG_atomic_type, NATIVE_QUALIFIED, read_alias, "_Atomic" },
	{ DW_TAG_array_type, NATIVE_ARRAY, read_array, NULL },
	{ DW_TAG_enumeration_type, NATIVE_ENUM, read_enum, NULL },
	{ DW_TAG_structure_type, NATIVE_STRUCT, read_record, NULL },
	{ DW_TAG_class_type, NATIVE_STRUCT, read_record, NULL },
	{ DW_TAG_union_type, NATIVE_UNION, read_record, NULL },
	{ DW_TAG_subroutine_type, NATIVE_FUNCTION, read_function, NULL },
};

static struct error *read_by_tag(struct debug_info *info, Dwarf_Die *die, struct native_type *type)
{
	int tag = dwarf_tag(die);

	for (size_t i = 0; i < COUNT_OF(type_readers); i++) {
		if (type_readers[i].tag == tag) {
			type->kind = type_readers[i].kind;
			type->name = type_readers[i].name;
			return type_readers[i].read(info, die, type);
		}
	}
	if (!dwarf_hasattr(die, DW_AT_byte_size))
		return damaged(info, die, "what should be a type is none");
	make_bytes(type, die_number(die, DW_AT_byte_size, 0));
	return NULL;
}

struct error *type_read(struct debug_info *info, Dwarf_Die *die, const struct native_type **out)
{
	/* With -fdebug-types-section, the entry may only stand for one in a unit of its own. */
	struct debug_type fresh = { .info = info, .die = die_follow(die, DW_AT_signature) };
	struct debug_type *known = map_get(&info->types, die_key(&fresh.die));

	if (!known) {
		if (info->type_depth == DEEPEST_NESTING)
			return damaged(info, die, "a type is defined in terms of itself");
		info->type_depth++;
		struct error *error = read_by_tag(info, &fresh.die, &fresh.type);
		info->type_depth--;
		TRY(error);
		known = arena_copy(&info->arena, &fresh, sizeof fresh);
		map_put(&info->types, die_key(&fresh.die), known);
	}
	*out = &known->type;
	return NULL;
}
