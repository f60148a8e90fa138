/*
 * The System V rules with GNU C's packing. Offsets are kept in bits. A member starts at the next
 * multiple of its alignment; a bit-field starts at the next bit, unless it would then cross a
 * boundary of its type's alignment.
 */
#include "dlang/compile/layout.h"

/* The ABIs differ on whether a bit-field without a name aligns its structure. */
struct with_padding {
	char first;
	int : 1;
};

enum { PADDING_ALIGNS = _Alignof(struct with_padding) > 1 };

struct record_layout {
	bool is_packed;
	uint32_t pack;
	uint64_t next_bit;
};

static uint32_t member_alignment(const struct record_layout *layout,
				 const struct declared_member *declared)
{
	bool is_packed = layout->is_packed || declared->request.is_packed;

	if (declared->is_bit_field && declared->member.bit_width == 0) /* never packed */
		return GREATER(type_alignment(declared->member.type), declared->request.alignment);

	/* For a bit-field, #pragma pack overrides the attribute. */
	if (declared->is_bit_field && layout->pack)
		is_packed = false;

	uint32_t natural = is_packed ? 1 : type_alignment(declared->member.type);
	uint32_t alignment = GREATER(natural, declared->request.alignment);

	return layout->pack ? LESSER(alignment, layout->pack) : alignment;
}

static uint64_t bit_field_offset(const struct record_layout *layout,
				 const struct declared_member *declared)
{
	uint64_t unit = 8 * type_alignment(declared->member.type), bit = layout->next_bit;
	uint32_t width = declared->member.bit_width;
	bool may_cross = layout->is_packed || layout->pack || declared->request.is_packed;

	if (declared->request.alignment)
		bit = align_up(bit, 8 * (uint64_t)member_alignment(layout, declared));
	if (width == 0 || (!may_cross && bit % unit + width > 8 * type_size(declared->member.type)))
		return align_up(bit, unit);
	return bit;
}

static struct member place_member(struct record_layout *layout,
				  const struct declared_member *declared)
{
	struct member member = declared->member;

	if (declared->is_bit_field) {
		member.bit_offset = bit_field_offset(layout, declared);
		layout->next_bit = member.bit_offset + member.bit_width;
	} else {
		member.bit_offset = align_up(layout->next_bit,
					     8 * (uint64_t)member_alignment(layout, declared));
		layout->next_bit = member.bit_offset + 8 * type_size(member.type);
	}
	return member;
}

void layout_record(struct arena *arena, const struct type *record,
		   const struct declared_member_list *members, struct layout_request request,
		   uint32_t pack)
{
	struct record_layout layout = { .is_packed = request.is_packed, .pack = pack };
	struct member *placed = arena_alloc(arena, members->count * sizeof *placed);
	struct type_body body = { .is_complete = true, .members = placed };
	uint64_t end_bit = 0;

	body.alignment = GREATER(request.alignment, 1);
	VECTOR_EACH(declared, members) {
		bool is_padding = declared->is_bit_field && !declared->member.name;

		if (record->kind == TYPE_UNION)
			layout.next_bit = 0;

		struct member member = place_member(&layout, declared);

		if (!is_padding)
			placed[body.count++] = member;
		if (!is_padding || PADDING_ALIGNS)
			body.alignment =
				GREATER(body.alignment, member_alignment(&layout, declared));
		body.depth = GREATER(body.depth, type_depth(member.type) + 1);
		end_bit = GREATER(end_bit, layout.next_bit);
	}
	body.size = align_up(align_up(end_bit, 8) / 8, body.alignment);
	*record->body = body;
}
