/*
 * symbols/object.h: one ELF executable or library, with its separate debug file if it has one.
 *
 * Every address here is as linked; add the load bias to get the one in a process. The file is
 * untrusted. Tables are read when first asked for, and all results live as long as the object.
 */
#pragma once

#include "base/vector.h"
#include "symbols/suffix.h"

struct error;
struct map;
struct object;

/*
 * Takes over `fd`. `path` is the file's name for the process that maps it, and `root` the folder
 * under which that process's files are found; debug files are looked for there, then under /.
 */
struct error *object_open(int fd, const char *path, const char *root, struct object **out);

struct image_reader {
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
	void *context;
};

/* For a file that cannot be opened (deleted, or the vDSO), from its mapped ELF header on. */
struct error *object_open_image(struct image_reader reader, uint64_t header_address,
				const char *path, const char *root, struct object **out);

void object_close(struct object *object);

/* What was found damaged or unusable since the last call, or NULL. The caller owns it. */
struct error *object_take_complaint(struct object *object);

uint16_t object_machine(const struct object *object); /* EM_* */
bool object_has_fixed_address(const struct object *object);
uint64_t object_entry_point(const struct object *object);
const char *object_interpreter(const struct object *object); /* NULL if static */
const char *object_soname(const struct object *object);      /* NULL if it has none */

/* From the lowest to the highest address of its loadable segments. */
struct range object_span(const struct object *object);

/* The file's bytes at an address, or NULL. *size is set to how many follow, a page at most. */
const uint8_t *object_bytes(const struct object *object, uint64_t address, size_t *size);

/* All the bytes of a range, or NULL. */
const uint8_t *object_view(const struct object *object, struct range range);

/* For one pass over much of the file: what is read this way is not kept. */
bool object_copy(const struct object *object, struct range range, void *out);

/* The pointer stored at an address, as the dynamic linker leaves it but without the load bias. */
bool object_pointer_at(struct object *object, uint64_t address, uint64_t *out);

/* Where an executable keeps its own copy of a library's variable, or 0. */
uint64_t object_copy_of(struct object *object, const char *name);

/* Enters the name of each function that it reaches through its GOT, by the slot's address. */
void object_imports(struct object *object, struct map *out);

/* Its executable segments, less any constants that are known to be at their ends. */
const struct range *object_code_ranges(const struct object *object, size_t *count);
const struct range *object_code_range_at(const struct object *object, uint64_t address);
bool object_section(struct object *object, const char *name, struct range *out);

/* .eh_frame_hdr, found through the program headers. */
bool object_unwind_index(const struct object *object, struct range *out);

/* What each thread's block of the file's thread-local variables is made from. */
struct thread_template {
	struct range range;
	uint64_t initialised_size; /* the rest starts as zeros */
	uint64_t alignment;        /* a power of two */
};

/* NULL if it has no such variables. */
const struct thread_template *object_thread_template(const struct object *object);

/* A variable's offset in that block, by its symbol. */
bool object_thread_local_named(struct object *object, const char *name, uint64_t *offset);

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_IFUNC,    /* its address is a resolver's, which returns that of the function */
	SYMBOL_FRAGMENT, /* f.cold: a part of f that the compiler moved away */
	SYMBOL_DATA,
};

struct symbol {
	const char *name; /* without a version; one name may stand at several addresses */
	uint64_t address, size;
	enum symbol_kind kind;
	bool is_weak;     /* as old names often are: index, at strchr */
	bool is_obsolete; /* a version that only old programs link to: cfree, at free */

	enum derivation derivation;
	const char *stem;                  /* its name without the compiler's suffixes */
	const struct symbol *next_derived; /* the next with suffixes on the same stem */

	const struct symbol *preferred; /* of the names at this address, the one to show */
	const struct symbol *namesake;  /* the next of the same name */
	struct symbol *last_namesake;   /* only the first of a name has it */
};

/*
 * Those of .symtab, .dynsym, .gnu_debugdata, the debug file or Go's table, each once, by address.
 */
const struct symbol *object_symbols(struct object *object, size_t *count);

/* The first symbol of that name, or the one after `previous`. */
const struct symbol *object_symbol_named(struct object *object, const char *name,
					 const struct symbol *previous);

/* The preferred symbol that covers the address. */
const struct symbol *object_symbol_at(struct object *object, uint64_t address);

/* The nearest preferred symbols, at or below the address and above it. */
const struct symbol *object_symbol_before(struct object *object, uint64_t address);
const struct symbol *object_symbol_after(struct object *object, uint64_t address);

/* The next name at the same address, in the order of preference, or NULL. */
const struct symbol *object_next_at_address(struct object *object, const struct symbol *symbol);

/* Whether two symbols at one address are one function, and not two that the linker has folded. */
bool symbols_are_aliases(const struct symbol *a, const struct symbol *b);

/* Of the symbol and its aliases, the one to show. */
const struct symbol *object_public_alias(struct object *object, const struct symbol *symbol);

/* For f.constprop.0 it is f, if the file still has that. Otherwise it is the symbol itself. */
const struct symbol *object_origin(struct object *object, const struct symbol *symbol);

struct symbol_list {
	VECTOR_FIELDS(const struct symbol *);
};

/* Appends, by address, those whose names hold the text, and a few others. */
void object_symbols_holding(struct object *object, const char *text, size_t length,
			    struct symbol_list *out);

/* Lists the function's origin, then each clone, split part and destructor variant of it. */
void object_bodies(struct object *object, const struct symbol *symbol, struct symbol_list *out);

/* Whether only its exported symbols are known. */
bool object_is_stripped(struct object *object);

/* A range that .eh_frame describes: a function or a fragment, named or not. */
struct frame_range {
	struct range range;
	size_t rank;              /* its place in .eh_frame, which is the compiler's order */
	uint64_t exception_table; /* the address of its LSDA, or 0 */
};

/* By address. */
const struct frame_range *object_frame_ranges(struct object *object, size_t *count);
const struct frame_range *object_frame_at(struct object *object, uint64_t address);
const struct frame_range *object_frame_after(struct object *object, uint64_t address);

/* Where an exception that is thrown within `calls` resumes. */
struct landing_pad {
	struct range calls;
	uint64_t address;
};

struct landing_pads {
	VECTOR_FIELDS(struct landing_pad);
};

/* Appends those of a frame range. False if its table is damaged. */
bool object_landing_pads(const struct object *object, const struct frame_range *frame,
			 struct landing_pads *out);

/* One site of a statically defined probe, from .note.stapsdt. */
struct usdt_note {
	const char *provider;
	const char *name;     /* with "-" for each "__" */
	const char *operands; /* as the assembler wrote them */
	uint64_t address;
	uint64_t semaphore; /* 0 if it has none */
};

const struct usdt_note *object_usdt_notes(struct object *object, size_t *count);
