/*
 * Opening an object, and its segments.
 *
 * All that a running program needs is reached through the program headers, so that is the way we
 * reach it too. Sections only add to it: they may be missing, and a deleted file leaves none.
 */
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "symbols/contents.h"
#include "symbols/object_private.h"

enum { LONGEST_PATH = 4096, BYTES_AT_ONCE = 4096 };

void object_complain(struct object *object, const char *format, ...)
{
	va_list arguments;

	if (object->complaint)
		return;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	object->complaint = error_create("%s: %s", object->path, text);
}

struct error *object_take_complaint(struct object *object)
{
	if (contents_have_shrunk(object->contents) && !object->shrinking_is_told) {
		object->shrinking_is_told = true;
		return error_create("%s has been truncated while in use", object->path);
	}

	struct error *complaint = object->complaint;

	object->complaint = NULL;
	return complaint;
}

static void add_loadable_segment(struct object *object, GElf_Phdr segment)
{
	uint64_t file_size = contents_size(object->contents);
	uint64_t held = file_size - LESSER(segment.p_offset, file_size);
	struct range span = { segment.p_vaddr, segment.p_vaddr + segment.p_memsz };

	if (span.end < span.start || span.end > INT64_MAX || segment.p_filesz > segment.p_memsz) {
		object_complain(object, "a program header is damaged");
		return;
	}
	if (segment.p_filesz > held) {
		object_complain(object, "the file is truncated");
		segment.p_filesz = held;
	}
	if (object->segments.count == 0)
		object->span = span;
	object->span.start = LESSER(object->span.start, span.start);
	object->span.end = GREATER(object->span.end, span.end);

	vector_push(&object->segments, segment);
	if (segment.p_flags & PF_X)
		vector_push(&object->code,
			    (struct range){ span.start, span.start + segment.p_filesz });
}

static void read_interpreter(struct object *object, const GElf_Phdr *segment)
{
	size_t size = LESSER(segment->p_filesz, LONGEST_PATH);
	const uint8_t *path = contents_view(object->contents, segment->p_offset, size);

	if (path)
		object->interpreter = arena_strndup(&object->arena, (const char *)path, size);
}

static void read_thread_template(struct object *object, const GElf_Phdr *segment)
{
	object->thread_template = (struct thread_template){
		.range = { segment->p_vaddr, segment->p_vaddr + segment->p_memsz },
		.initialised_size = segment->p_filesz,
		.alignment = GREATER(segment->p_align & -segment->p_align, 1),
	};
}

static void note_segment(struct object *object, const GElf_Phdr *segment)
{
	struct range range = { segment->p_vaddr, segment->p_vaddr + segment->p_filesz };

	if (segment->p_type == PT_LOAD)
		add_loadable_segment(object, *segment);
	else if (segment->p_type == PT_INTERP)
		read_interpreter(object, segment);
	else if (segment->p_type == PT_DYNAMIC)
		object->dynamic = range;
	else if (segment->p_type == PT_GNU_EH_FRAME)
		object->unwind_index = range;
	else if (segment->p_type == PT_TLS)
		read_thread_template(object, segment);
}

/* Linkers often put constants in the executable segment too. Sections tell them apart. */
static void narrow_to_code_sections(Elf *elf, struct range *segment)
{
	struct range code = { .start = UINT64_MAX };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    range_contains(*segment, header.sh_addr) &&
		    header.sh_size <= segment->end - header.sh_addr) {
			code.start = LESSER(code.start, header.sh_addr);
			code.end = GREATER(code.end, header.sh_addr + header.sh_size);
		}
	if (code.end > 0)
		*segment = code;
}

static struct error *read_headers(struct object *object)
{
	Elf *elf = object->file.elf;
	size_t count;

	if (!gelf_getehdr(elf, &object->header) || elf_getphdrnum(elf, &count) < 0)
		return error_create("its headers are damaged (%s)", elf_errmsg(-1));

	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(elf, (int)i, &segment))
			return error_create("its program headers are damaged (%s)", elf_errmsg(-1));
		note_segment(object, &segment);
	}
	if (object->segments.count == 0)
		return error_create("it is neither an executable nor a shared library");

	/* libelf passes over a section table that lies beyond the end of the file. */
	if (object->header.e_shoff && (elf_getshdrnum(elf, &count) < 0 || count == 0))
		object_complain(object, "its section headers are damaged or cut off");
	VECTOR_EACH(segment, &object->code)
		narrow_to_code_sections(elf, segment);
	return NULL;
}

static struct error *load(struct object *object, int fd)
{
	struct error *error = contents_open(fd, &object->contents);

	if (error) {
		close(fd);
		return error;
	}
	TRY(elf_file_open(fd, &object->file));
	TRY(read_headers(object));
	object->build_id = elf_file_build_id(object->file.elf, &object->arena);
	object->soname = dynamic_soname(object);
	return NULL;
}

struct error *object_open_biased(int fd, const char *path, const char *root, uint64_t image_bias,
				 struct object **out)
{
	struct object *object = xcalloc(1, sizeof *object);

	object->path = arena_strdup(&object->arena, path);
	object->root = arena_strdup(&object->arena, root);
	object->image_bias = image_bias;

	struct error *error = load(object, fd);
	if (error) {
		object_close(object);
		return error_wrap(error, "cannot read %s", path);
	}
	*out = object;
	return NULL;
}

struct error *object_open(int fd, const char *path, const char *root, struct object **out)
{
	return object_open_biased(fd, path, root, 0, out);
}

void object_close(struct object *object)
{
	if (!object)
		return;
	vector_deinit(&object->notes);
	vector_deinit(&object->frames);
	vector_deinit(&object->relocations);
	vector_deinit(&object->code);
	vector_deinit(&object->segments);
	map_deinit(&object->symbols.by_name);
	map_deinit(&object->symbols.derived);
	map_deinit(&object->sections);
	map_deinit(&object->symbols.thread_locals);
	mini_debug_close(&object->mini_debug);
	elf_file_close(&object->debug);
	elf_file_close(&object->file);
	contents_close(object->contents);
	error_free(object->complaint);
	arena_deinit(&object->arena);
	free(object);
}

const char *object_path(const struct object *object)
{
	return object->path;
}

const char *object_root(const struct object *object)
{
	return object->root;
}

const char *object_build_id(const struct object *object)
{
	return object->build_id;
}

Elf *object_elf(const struct object *object)
{
	return object->file.elf;
}

uint16_t object_machine(const struct object *object)
{
	return object->header.e_machine;
}

bool object_has_fixed_address(const struct object *object)
{
	return object->header.e_type == ET_EXEC;
}

uint64_t object_entry_point(const struct object *object)
{
	return object->header.e_entry;
}

const char *object_interpreter(const struct object *object)
{
	return object->interpreter;
}

const char *object_soname(const struct object *object)
{
	return object->soname;
}

struct range object_span(const struct object *object)
{
	return object->span;
}

/* Where an address is in the file, and how many bytes of its segment follow: 0 if it is not. */
static uint64_t locate(const struct object *object, uint64_t address, uint64_t *file_offset)
{
	VECTOR_EACH(segment, &object->segments) {
		uint64_t offset = address - segment->p_vaddr;

		if (offset < segment->p_filesz) {
			*file_offset = segment->p_offset + offset;
			return segment->p_filesz - offset;
		}
	}
	return 0;
}

uint64_t object_bytes_left(const struct object *object, uint64_t address)
{
	uint64_t file_offset;

	return locate(object, address, &file_offset);
}

static bool locate_range(const struct object *object, struct range range, uint64_t *file_offset)
{
	uint64_t left = locate(object, range.start, file_offset);

	return left > 0 && range.end - range.start <= left;
}

const uint8_t *object_view(const struct object *object, struct range range)
{
	uint64_t file_offset;

	if (!locate_range(object, range, &file_offset))
		return NULL;
	return contents_view(object->contents, file_offset, range.end - range.start);
}

bool object_copy(const struct object *object, struct range range, void *out)
{
	uint64_t file_offset;

	return locate_range(object, range, &file_offset) &&
	       contents_copy(object->contents, file_offset, range.end - range.start, out);
}

const uint8_t *object_bytes(const struct object *object, uint64_t address, size_t *size)
{
	uint64_t left = object_bytes_left(object, address);
	struct range range = { address, address + LESSER(left, BYTES_AT_ONCE) };
	const uint8_t *bytes = object_view(object, range);

	*size = bytes ? range.end - range.start : 0;
	return bytes;
}

const struct range *object_code_ranges(const struct object *object, size_t *count)
{
	*count = object->code.count;
	return object->code.items;
}

const struct range *object_code_range_at(const struct object *object, uint64_t address)
{
	VECTOR_EACH(range, &object->code)
		if (range_contains(*range, address))
			return range;
	return NULL;
}

struct known_section {
	bool exists;
	struct range range;
};

static struct known_section *look_up_section(struct object *object, const char *name)
{
	struct known_section *section = ARENA_NEW(&object->arena, struct known_section);
	GElf_Shdr header;

	section->exists = elf_file_section(object->file.elf, name, &header) ||
			  elf_file_section(object_debug_elf(object), name, &header);
	if (section->exists)
		section->range = (struct range){ header.sh_addr, header.sh_addr + header.sh_size };
	map_put_name(&object->sections, arena_strdup(&object->arena, name), section);
	return section;
}

bool object_section(struct object *object, const char *name, struct range *out)
{
	const struct known_section *section = map_get_name(&object->sections, name);

	if (!section)
		section = look_up_section(object, name);
	if (section->exists)
		*out = section->range;
	return section->exists;
}

bool object_unwind_index(const struct object *object, struct range *out)
{
	*out = object->unwind_index;
	return out->end > out->start;
}

const struct thread_template *object_thread_template(const struct object *object)
{
	return object->thread_template.alignment ? &object->thread_template : NULL;
}
