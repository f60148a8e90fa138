/*
 * Rust's enums. The struct has a variant part, which names the member that is the tag:
 *
 *	variant part -> the tag
 *	    variant, for one value of the tag -> a member, whose struct has the variant's fields
 *	    variant, for all other values     -> ...
 *
 * The tag may lie within a field, and use values that the field never has: None is a null pointer.
 */
#include <string.h>

#include "base/native_contents.h"
#include "symbols/dwarf/reader.h"

static bool find_child(Dwarf_Die *parent, int tag, Dwarf_Die *out)
{
	DIE_EACH_CHILD(child, parent) {
		*out = child;
		if (dwarf_tag(&child) == tag)
			return true;
	}
	return false;
}

/* Of a tag of 128 bits, the lower half is enough to tell the variants apart. */
static bool read_tag_value(Dwarf_Attribute *attribute, bool is_signed, uint64_t *out)
{
	Dwarf_Block block;

	if (dwarf_formblock(attribute, &block) == 0) {
		memcpy(out, block.data, LESSER(block.length, sizeof *out));
		return true;
	}
	return (is_signed ? dwarf_formsdata(attribute, (Dwarf_Sword *)out)
			  : dwarf_formudata(attribute, out)) == 0;
}

static bool read_variant(struct debug_info *info, Dwarf_Die *die, bool is_signed,
			 struct native_variant *out)
{
	Dwarf_Attribute value;
	Dwarf_Die member, fields;

	if (!find_child(die, DW_TAG_member, &member) ||
	    !die_reference(&member, DW_AT_type, &fields))
		return false;
	*out = (struct native_variant){
		.name = dwarf_diename(&fields),
		.is_default = !dwarf_attr(die, DW_AT_discr_value, &value),
		.offset = die_number(&member, DW_AT_data_member_location, 0),
	};

	AUTO_ERROR struct error *error = type_read(info, &fields, &out->payload);
	return !error && out->name &&
	       (out->is_default || read_tag_value(&value, is_signed, &out->tag));
}

/* An enum of one variant has none. */
static bool read_tag(struct debug_type *record, Dwarf_Die *part, struct native_contents *out,
		     bool *is_signed)
{
	const struct native_type *type;
	Dwarf_Die member;

	if (!die_reference(part, DW_AT_discr, &member))
		return true;

	AUTO_ERROR struct error *error = type_of(record->info, &member, &type);
	if (error)
		return false;
	*is_signed = native_type_resolve(type)->is_signed;
	out->tag_offset = die_number(&member, DW_AT_data_member_location, 0);
	out->tag_size = LESSER(native_type_resolve(type)->size, sizeof(uint64_t));
	return out->tag_offset <= record->type.size &&
	       out->tag_size <= record->type.size - out->tag_offset;
}

bool variants_read(struct debug_type *record, struct native_contents *out)
{
	AUTO_VECTOR VECTOR(struct native_variant) all = { 0 };
	bool is_signed = false;
	Dwarf_Die part;

	if (!find_child(&record->die, DW_TAG_variant_part, &part))
		return false;

	AUTO_ERROR struct error *error = native_type_complete(&record->type);
	*out = (struct native_contents){ .kind = CONTENTS_VARIANT };
	if (error || !read_tag(record, &part, out, &is_signed))
		return false;
	DIE_EACH_CHILD(child, &part) {
		struct native_variant variant;

		if (dwarf_tag(&child) != DW_TAG_variant)
			continue;
		if (!read_variant(record->info, &child, is_signed, &variant))
			return false;
		vector_push(&all, variant);
	}
	out->variant_count = all.count;
	out->variants = arena_copy(&record->info->arena, all.items, all.count * sizeof *all.items);
	return all.count > 0;
}
