/* symbols/object_private.h: what the files that implement an object share. */
#pragma once

#include <gelf.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "symbols/object_elf.h"

struct elf_file {
	int fd;
	Elf *elf; /* NULL if it is not open */
};

struct mini_debug {
	struct buffer bytes;
	Elf *elf; /* reads those bytes; NULL if it is not open */
};

struct symbol_table {
	bool is_read;
	bool has_locals;
	struct symbol *items; /* in the object's arena */
	size_t count;
	uint64_t *reach;         /* for each symbol, the highest end of those up to it */
	struct sketch *sketches; /* of their names; NULL until one is needed */
	struct map by_name;
	struct map derived;       /* stem -> the first symbol that has suffixes on it */
	struct map thread_locals; /* name -> its offset, in the arena */
};

struct relative_relocation {
	uint64_t address, value;
};

struct object {
	struct arena arena;
	const char *path, *root, *build_id, *interpreter, *soname;
	struct error *complaint;
	bool shrinking_is_told;

	struct elf_file file;
	struct contents *contents;
	GElf_Ehdr header;
	VECTOR(GElf_Phdr) segments; /* the loadable ones, cut to what the file holds */
	VECTOR(struct range) code;
	struct range span, dynamic, unwind_index;
	struct thread_template thread_template;
	uint64_t image_bias; /* if it was read from memory, what has been added to its pointers */

	bool debug_is_sought;
	struct elf_file debug;
	const char *debug_path;
	struct mini_debug mini_debug;

	struct map sections; /* a struct known_section for each name that has been asked for */
	struct symbol_table symbols;

	bool relocations_are_read;
	VECTOR(struct relative_relocation) relocations;

	bool frames_are_read;
	VECTOR(struct frame_range) frames;

	bool go_is_sought;
	const struct go_table *go;

	bool notes_are_read;
	VECTOR(struct usdt_note) notes;
};

/* object.c */

struct error *object_open_biased(int fd, const char *path, const char *root, uint64_t image_bias,
				 struct object **out);

/* Only the first complaint is kept: later ones tend to follow from it. */
void object_complain(struct object *object, const char *format, ...) PRINTF_LIKE(2, 3);

/* How many bytes the file holds from an address to the end of its segment. */
uint64_t object_bytes_left(const struct object *object, uint64_t address);

/* elf_file.c */

/* Takes over `fd` either way. */
struct error *elf_file_open(int fd, struct elf_file *out);
void elf_file_close(struct elf_file *file);

/* NULL if there is none. `elf` may be NULL. */
Elf_Scn *elf_file_section(Elf *elf, const char *name, GElf_Shdr *header);
const char *elf_file_build_id(Elf *elf, struct arena *arena);

/* mini_debug.c */

/* The file in .gnu_debugdata, or NULL. */
Elf *mini_debug_elf(struct object *object);
void mini_debug_close(struct mini_debug *mini);

/* dynamic.c */

struct dynamic_symbols {
	const uint8_t *entries;  /* Elf64_Sym, perhaps misaligned */
	const uint8_t *versions; /* Elf64_Versym, or NULL */
	size_t count;
	const char *strings; /* ends with a NUL */
	size_t strings_size;
};

const char *dynamic_soname(const struct object *object);

/* False if they are damaged. A static executable has none. */
bool dynamic_symbols(const struct object *object, struct dynamic_symbols *out);
