/*
 * SystemTap's notes, one for each site of a statically defined probe:
 *
 *	site  .stapsdt.base  semaphore  "provider"  "name"  "operands"
 *
 * Tools that move code after linking leave notes alone, so each records where .stapsdt.base was,
 * and its addresses have moved as far as that section has.
 */
#include <string.h>

#include "symbols/cursor.h"
#include "symbols/object_private.h"

enum { NOTE_TYPE = 3 };

static const char note_owner[] = "stapsdt";

static const char *with_dashes(struct arena *arena, const char *name)
{
	char *copy = arena_strdup(arena, name);
	char *end = copy;

	while (*name) {
		bool is_dash = name[0] == '_' && name[1] == '_';

		*end++ = (char)(is_dash ? '-' : *name);
		name += is_dash ? 2 : 1;
	}
	*end = '\0';
	return copy;
}

/* The tracer will write to a semaphore, so it had better be a variable. */
static bool is_writable(const struct object *object, uint64_t address)
{
	VECTOR_EACH(segment, &object->segments)
		if ((segment->p_flags & PF_W) && address - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

static bool read_note(struct object *object, struct cursor fields, uint64_t base)
{
	struct usdt_note note = { .address = cursor_unsigned(&fields, 8) };
	uint64_t recorded_base = cursor_unsigned(&fields, 8);
	uint64_t moved = base && recorded_base ? base - recorded_base : 0;

	note.semaphore = cursor_unsigned(&fields, 8);
	note.provider = cursor_string(&fields);
	note.name = with_dashes(&object->arena, cursor_string(&fields));
	note.operands = cursor_string(&fields);

	/* The note of a site that the linker discarded. */
	if (note.address == 0 && !fields.failed)
		return true;

	note.address += moved;
	if (note.semaphore)
		note.semaphore += moved;
	if (fields.failed || !object_code_range_at(object, note.address) ||
	    (note.semaphore && !is_writable(object, note.semaphore)))
		return false;
	vector_push(&object->notes, note);
	return true;
}

static bool read_section(struct object *object, Elf_Data *data)
{
	struct range base = { 0 };
	bool sound = true;

	object_section(object, ".stapsdt.base", &base);
	for (size_t offset = 0; offset < data->d_size;) {
		const uint8_t *bytes = data->d_buf;
		GElf_Nhdr header;
		size_t owner;
		size_t fields;

		offset = gelf_getnote(data, offset, &header, &owner, &fields);
		if (offset == 0)
			return false;
		if (header.n_type == NOTE_TYPE && header.n_namesz == sizeof note_owner &&
		    memcmp(bytes + owner, note_owner, sizeof note_owner) == 0)
			sound &= read_note(
				object,
				(struct cursor){ .bytes = bytes + fields, .left = header.n_descsz },
				base.start);
	}
	return sound;
}

static void read_notes(struct object *object)
{
	GElf_Shdr header;

	/* The notes are not loaded, so an image from memory has them only in its debug file. */
	Elf *elf = object->header.e_shoff ? object->file.elf : object_debug_elf(object);
	Elf_Scn *section = elf_file_section(elf, ".note.stapsdt", &header);

	object->notes_are_read = true;
	if (!section)
		return;

	Elf_Data *data = elf_getdata(section, NULL);
	if (!data || !read_section(object, data))
		object_complain(object, "some of its USDT notes are damaged, and are left out");
}

const struct usdt_note *object_usdt_notes(struct object *object, size_t *count)
{
	if (!object->notes_are_read)
		read_notes(object);
	*count = object->notes.count;
	return object->notes.items;
}
