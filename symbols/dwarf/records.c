/*
 * The members of structs, unions and classes.
 *
 * A base class becomes an anonymous member, so that its members are found as in the source. The
 * variants of a Rust enum become members that overlap, beside one called "discriminant".
 */
#include "symbols/dwarf/reader.h"

#include "base/text.h"

struct member_list {
	VECTOR_FIELDS(struct native_member);
};

/* False for a virtual base, whose place only the running program knows. */
static bool read_byte_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute place;
	Dwarf_Op *operations;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &place) ||
	    dwarf_formudata(&place, offset) == 0)
		return true;
	if (dwarf_getlocation(&place, &operations, &count) != 0 || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return false;
	*offset = operations->number;
	return true;
}

/* The older attribute counts from the highest bit of the word that holds the field. */
static uint64_t read_bit_offset(Dwarf_Die *die, const struct native_member *member)
{
	if (!dwarf_hasattr(die, DW_AT_bit_offset))
		return die_number(die, DW_AT_data_bit_offset, 0);

	uint64_t word = die_number(die, DW_AT_byte_size, native_type_size(member->type));
	return 8 * word - die_number(die, DW_AT_bit_offset, 0) - member->bit_size;
}

static bool lies_within(const struct native_member *member, uint64_t record_size)
{
	uint64_t start = member->bit_offset / 8;
	uint64_t size = member->bit_size ? (member->bit_offset % 8 + member->bit_size + 7) / 8
					 : native_type_size(member->type);

	/* A class may reuse the padding at the end of its base, so that may stick out. */
	return start <= record_size && (size <= record_size - start || !member->name) &&
	       size <= UINT32_MAX;
}

/* Rust gives a struct's unsized last member the type of one element. */
static void make_tail(struct debug_info *info, uint64_t offset, struct native_member *member)
{
	struct native_type array = { NATIVE_ARRAY, .target = member->type };

	member->type = arena_copy(&info->arena, &array, sizeof array);
	member->bit_offset = 8 * offset;
}

static struct error *read_member(struct debug_type *record, Dwarf_Die *die,
				 struct member_list *members)
{
	struct native_member member = { .name = dwarf_diename(die) };
	uint64_t offset;

	if (die_flag(die, DW_AT_declaration) || !read_byte_offset(die, &offset))
		return NULL; /* a static member is not in the value either */
	TRY(type_of(record->info, die, &member.type));
	TRY(native_type_complete(member.type));
	member.bit_size = die_number(die, DW_AT_bit_size, 0);
	member.bit_offset = 8 * offset + read_bit_offset(die, &member);
	if (!member.name && die_flag(die, DW_AT_artificial))
		member.name = "discriminant";
	if (member.name && !member.bit_size && offset == record->type.size &&
	    native_type_size(member.type) > 0)
		make_tail(record->info, offset, &member);
	if (!lies_within(&member, record->type.size))
		return damaged(record->info, die, "a member lies outside its struct");
	vector_push(members, member);
	return NULL;
}

static struct error *read_members(struct debug_type *record, Dwarf_Die *parent, unsigned depth,
				  struct member_list *members)
{
	DIE_EACH_CHILD(child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
			TRY(read_member(record, &child, members));
		else if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) && depth < 2)
			TRY(read_members(record, &child, depth + 1, members));
	}
	return NULL;
}

/* --- Virtual bases --- */

/* Compilers write: object + *(*object - distance). */
static bool read_vtable_distance(Dwarf_Die *inheritance, uint32_t *distance)
{
	static const uint8_t atoms[] = { DW_OP_dup,   DW_OP_deref, DW_OP_constu,
					 DW_OP_minus, DW_OP_deref, DW_OP_plus };
	Dwarf_Attribute place;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(inheritance, DW_AT_data_member_location, &place) ||
	    dwarf_getlocation(&place, &operations, &count) != 0 || count != COUNT_OF(atoms))
		return false;
	for (size_t i = 0; i < count; i++) {
		unsigned atom = operations[i].atom;

		if (atoms[i] == DW_OP_constu && atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
			*distance = atom - DW_OP_lit0;
		else if (atoms[i] == DW_OP_constu && atom >= DW_OP_const1u && atom <= DW_OP_constu)
			*distance = (uint32_t)operations[i].number;
		else if (atom != atoms[i])
			return false;
	}
	return true;
}

static struct error *read_virtual_bases(struct debug_type *record, Dwarf_Die *class)
{
	AUTO_VECTOR VECTOR(struct native_virtual_base) bases = { 0 };

	DIE_EACH_CHILD(child, class) {
		struct native_virtual_base base = { 0 };

		if (dwarf_tag(&child) != DW_TAG_inheritance ||
		    !read_vtable_distance(&child, &base.vtable_distance))
			continue;
		TRY(type_of(record->info, &child, &base.type));
		TRY(native_type_complete(base.type));
		vector_push(&bases, base);
	}
	record->type.virtual_base_count = bases.count;
	record->type.virtual_bases =
		arena_copy(&record->info->arena, bases.items, bases.count * sizeof *bases.items);
	return NULL;
}

/* --- Whether a class can be copied bytewise: clang says, and for gcc we apply C++'s rules --- */

static bool is_constructor_of(const char *method, const char *class)
{
	size_t length = strcspn(class, "<");

	return strncmp(method, class, length) == 0 && method[length] == '\0';
}

/* Whether its one written parameter is a reference to the class. */
static bool copies_or_moves(Dwarf_Die *method, Dwarf_Die *class)
{
	size_t written = 0;
	Dwarf_Die type;

	DIE_EACH_CHILD(child, method)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    !die_flag(&child, DW_AT_artificial) && written++ == 0 &&
		    !die_reference(&child, DW_AT_type, &type))
			return false;
	if (written != 1 || (dwarf_tag(&type) != DW_TAG_reference_type &&
			     dwarf_tag(&type) != DW_TAG_rvalue_reference_type))
		return false;
	if (!die_reference(&type, DW_AT_type, &type) || dwarf_peel_type(&type, &type) != 0)
		return false;
	return dwarf_diename(&type) && text_equal(dwarf_diename(&type), dwarf_diename(class));
}

static bool has_pinning_methods(Dwarf_Die *class)
{
	size_t copiers = 0;
	size_t deleted = 0;

	DIE_EACH_CHILD(child, class) {
		const char *name = dwarf_diename(&child);

		if (die_number(&child, DW_AT_virtuality, DW_VIRTUALITY_none) != DW_VIRTUALITY_none)
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram || !name || !dwarf_diename(class))
			continue;

		bool is_copier = is_constructor_of(name, dwarf_diename(class)) &&
				 copies_or_moves(&child, class);
		bool is_deleted = die_flag(&child, DW_AT_deleted);
		bool is_written = !is_deleted && !die_flag(&child, DW_AT_artificial) &&
				  die_number(&child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class;
		if (is_written && (is_copier || name[0] == '~'))
			return true;
		copiers += is_copier;
		deleted += is_copier && is_deleted;
	}
	return copiers > 0 && deleted == copiers;
}

static const struct native_type *innermost_element(const struct native_type *type)
{
	type = native_type_resolve(type);
	return type->kind == NATIVE_ARRAY ? innermost_element(type->target) : type;
}

static bool is_pinned(Dwarf_Die *class, struct member_list *members)
{
	if (dwarf_hasattr(class, DW_AT_calling_convention))
		return die_number(class, DW_AT_calling_convention, 0) == DW_CC_pass_by_reference;
	VECTOR_EACH(member, members)
		if (innermost_element(member->type)->is_pinned)
			return true;
	return has_pinning_methods(class);
}

/* --- The whole --- */

/* DWARF does not say that a struct is packed, but then a member or the size is out of line. */
static uint32_t alignment_of(Dwarf_Die *die, uint64_t size, struct member_list *members)
{
	uint64_t asked = die_number(die, DW_AT_alignment, 0);
	uint64_t widest = 1;

	if (asked && asked <= UINT16_MAX && (asked & (asked - 1)) == 0)
		return asked;
	VECTOR_EACH(member, members) {
		uint64_t alignment = native_type_alignment(member->type);

		if (size % alignment || (!member->bit_size && member->bit_offset / 8 % alignment))
			return 1;
		widest = GREATER(widest, alignment);
	}
	return LESSER(widest, 1U << 15);
}

static struct error *read_definition(struct debug_type *record)
{
	AUTO_VECTOR struct member_list members = { 0 };
	struct native_type *type = &record->type;
	Dwarf_Die die = record->die;

	if (dwarf_hasattr(&die, DW_AT_declaration))
		TRY(names_find_definition(record->info, type, &die));
	record->definition = die.addr ? die : record->die;
	if (!die.addr) {
		if (!contents_define_string(type))
			type->is_opaque = true;
		return NULL;
	}
	type->size = die_number(&die, DW_AT_byte_size, 0);
	TRY(read_members(record, &die, 0, &members));
	TRY(read_virtual_bases(record, &die));
	type->count = members.count;
	type->members = arena_copy(&record->info->arena, members.items,
				   members.count * sizeof *members.items);
	type->alignment = alignment_of(&die, type->size, &members);
	type->is_pinned = is_pinned(&die, &members);
	return NULL;
}

struct error *record_read_members(const struct native_type *type)
{
	struct debug_type *record = CONTAINER_OF(type, struct debug_type, type);
	struct debug_info *info = record->info;

	if (record->is_being_completed || info->type_depth == DEEPEST_NESTING)
		return damaged(info, &record->die, "a struct contains itself");

	record->is_being_completed = true;
	info->type_depth++;
	struct error *error = read_definition(record);
	info->type_depth--;
	record->is_being_completed = false;
	if (!error)
		record->type.read_members = NULL;
	return error;
}
