/*
 * .eh_frame and the exception tables, read for what they tell of the code's layout.
 *
 * Stripping leaves them, since exceptions need them. .eh_frame is a run of records:
 *
 *	CIE:  length  0             version  "zPLR"  alignments  register  augmentation  rules
 *	FDE:  length  back to CIE   start    size    augmentation (the LSDA's address)   rules
 *
 * The letters of a CIE say what its augmentation holds, and how its FDEs encode their fields.
 */
#include <dwarf.h>

#include "symbols/cursor.h"
#include "symbols/object_private.h"
#include "symbols/search.h"

enum { LONGEST_HEADER = 40 };

struct encodings {
	uint64_t cie_address;
	unsigned address, exception_table;
	bool augmented;
};

/* At most `size` bytes: as many as the segment has. */
static struct cursor cursor_up_to(const struct object *object, uint64_t address, uint64_t size)
{
	uint64_t left = object_bytes_left(object, address);

	return cursor_over(object, address, LESSER(size, left));
}

/* What follows the length. Empty for the record that ends the section. */
static struct cursor record_at(const struct object *object, uint64_t address)
{
	struct cursor length = cursor_over(object, address, 4);
	uint64_t size = cursor_unsigned(&length, 4);

	return size ? cursor_over(object, address + 4, size) : length;
}

static void read_augmentation(struct cursor *cie, const char *letters, struct encodings *out)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			out->address = cursor_unsigned(cie, 1);
		else if (*letters == 'L')
			out->exception_table = cursor_unsigned(cie, 1);
		else if (*letters == 'P')
			cursor_encoded(cie, cursor_unsigned(cie, 1));
	}
}

static bool read_cie(const struct object *object, uint64_t address, struct encodings *out)
{
	struct cursor cie = record_at(object, address);
	uint64_t id = cursor_unsigned(&cie, 4);
	uint64_t version = cursor_unsigned(&cie, 1);
	const char *letters = cursor_string(&cie);

	*out = (struct encodings){ address, DW_EH_PE_absptr, DW_EH_PE_omit, letters[0] == 'z' };
	cursor_uleb128(&cie); /* code alignment */
	cursor_uleb128(&cie); /* data alignment */
	if (version == 1)
		cursor_unsigned(&cie, 1); /* return address register */
	else
		cursor_uleb128(&cie);
	if (out->augmented) {
		cursor_uleb128(&cie); /* its length */
		read_augmentation(&cie, letters + 1, out);
	}
	return id == 0 && !cie.failed;
}

static bool read_fde(struct object *object, struct cursor *fde, const struct encodings *encodings)
{
	struct frame_range frame = { .rank = object->frames.count };

	frame.range.start = cursor_encoded(fde, encodings->address);

	uint64_t size = cursor_encoded(fde, encodings->address & ENCODING_FORMAT);
	frame.range.end = frame.range.start + size;
	if (encodings->augmented && cursor_uleb128(fde) > 0)
		frame.exception_table = cursor_encoded(fde, encodings->exception_table);

	/* Those of functions that the linker discarded are empty, or point nowhere. */
	const struct range *code = object_code_range_at(object, frame.range.start);
	if (!fde->failed && code && size > 0 && size <= code->end - frame.range.start)
		vector_push(&object->frames, frame);
	return !fde->failed;
}

static bool read_records(struct object *object, struct range section, uint64_t fde_count)
{
	struct encodings encodings = { .cie_address = UINT64_MAX };

	for (uint64_t address = section.start; address < section.end && fde_count > 0;) {
		struct cursor record = record_at(object, address);

		if (record.left == 0)
			return !record.failed;
		address = record.address + record.left;

		uint64_t id_address = record.address;
		uint64_t back_to_cie = cursor_unsigned(&record, 4);
		if (back_to_cie == 0)
			continue;

		uint64_t cie = id_address - back_to_cie;
		if ((cie != encodings.cie_address && !read_cie(object, cie, &encodings)) ||
		    !read_fde(object, &record, &encodings))
			return false;
		fde_count--;
	}
	return true;
}

/*
 * Without sections, .eh_frame_hdr gives the start of .eh_frame and the number of FDEs in it, which
 * matters because the dynamic linker's own has no final record.
 */
static bool read_through_index(struct object *object, uint64_t address)
{
	struct cursor index = cursor_up_to(object, address, LONGEST_HEADER);
	uint64_t version = cursor_unsigned(&index, 1);
	unsigned pointer_encoding = cursor_unsigned(&index, 1);
	unsigned count_encoding = cursor_unsigned(&index, 1);

	cursor_take(&index, 1);

	uint64_t start = cursor_encoded(&index, pointer_encoding);
	uint64_t count = cursor_encoded(&index, count_encoding);
	struct range section = { start, start + object_bytes_left(object, start) };

	return version == 1 && !index.failed &&
	       read_records(object, section, count_encoding == DW_EH_PE_omit ? UINT64_MAX : count);
}

static int compare_frames(const void *a, const void *b)
{
	const struct frame_range *left = a;
	const struct frame_range *right = b;

	return COMPARE(left->range.start, right->range.start);
}

static void read_frames(struct object *object)
{
	GElf_Shdr header;
	struct range index;
	bool sound = true;

	object->frames_are_read = true;
	if (elf_file_section(object->file.elf, ".eh_frame", &header)) {
		struct range section = { header.sh_addr, header.sh_addr + header.sh_size };

		sound = read_records(object, section, UINT64_MAX);
	} else if (object_unwind_index(object, &index)) {
		sound = read_through_index(object, index.start);
	}
	if (!sound)
		object_complain(object, "its unwind tables (.eh_frame) are damaged");
	vector_sort(&object->frames, compare_frames);
}

const struct frame_range *object_frame_ranges(struct object *object, size_t *count)
{
	if (!object->frames_are_read)
		read_frames(object);
	*count = object->frames.count;
	return object->frames.items;
}

static size_t frames_up_to(struct object *object, uint64_t address)
{
	if (!object->frames_are_read)
		read_frames(object);
	return COUNT_UP_TO(&object->frames, range.start, address);
}

const struct frame_range *object_frame_at(struct object *object, uint64_t address)
{
	size_t count = frames_up_to(object, address);

	if (count == 0 || !range_contains(object->frames.items[count - 1].range, address))
		return NULL;
	return &object->frames.items[count - 1];
}

const struct frame_range *object_frame_after(struct object *object, uint64_t address)
{
	size_t count = frames_up_to(object, address);

	return count < object->frames.count ? &object->frames.items[count] : NULL;
}

/*
 * An LSDA is the base of its landing pads (by default the frame's start), the place of its type
 * table, and rows of: start, length, landing pad or 0, action.
 */
bool object_landing_pads(const struct object *object, const struct frame_range *frame,
			 struct landing_pads *out)
{
	if (!frame->exception_table)
		return true;

	struct cursor header = cursor_up_to(object, frame->exception_table, LONGEST_HEADER);
	uint64_t base = cursor_encoded(&header, cursor_unsigned(&header, 1));

	if (cursor_unsigned(&header, 1) != DW_EH_PE_omit)
		cursor_uleb128(&header);

	unsigned encoding = cursor_unsigned(&header, 1);
	uint64_t size = cursor_uleb128(&header);
	struct cursor rows =
		size ? cursor_over(object, header.address, size) : (struct cursor){ 0 };
	uint64_t frame_size = frame->range.end - frame->range.start;

	while (rows.left > 0) {
		uint64_t offset = cursor_encoded(&rows, encoding);
		uint64_t start = frame->range.start + offset;
		struct range calls = { start, start + cursor_encoded(&rows, encoding) };
		uint64_t pad = cursor_encoded(&rows, encoding);

		cursor_uleb128(&rows);
		if (pad && offset < frame_size && !rows.failed)
			vector_push(out, (struct landing_pad){
						 calls, (base ? base : frame->range.start) + pad });
	}
	return !header.failed && !rows.failed;
}
