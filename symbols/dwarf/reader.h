/*
 * symbols/dwarf/reader.h: what the files of this folder share.
 *
 * DWARF is a forest: one tree of entries (DIEs) for each compilation unit. An entry is known by its
 * address in memory, which is unique across the files that one debug_info may span.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/native_type.h"
#include "base/vector.h"
#include "symbols/dwarf/variables.h"

/* No real program nests scopes or types this deep. A cycle does. */
enum { DEEPEST_NESTING = 200 };

/* Code that belongs to an entry. */
struct dwarf_span {
	struct range range;
	Dwarf_Die die;
};

struct span_table {
	VECTOR_FIELDS(struct dwarf_span);
};

struct dwarf_unit {
	Dwarf_Die die;
	bool is_missing; /* its tree is in a .dwo file that has not been found */
	bool is_surveyed;
	bool is_sampled, looks_optimised;
	struct span_table functions;
	struct name_index *names; /* NULL until a name has several meanings */
	struct map namespaces;    /* entry -> "outer::inner::", for those that are inside one */
};

struct debug_info {
	struct object *object;
	struct debuginfod *servers;
	struct arena arena;
	Dwarf *dwarf;
	Dwarf *supplement; /* what dwz factored out, or NULL */
	int supplement_fd;
	Dwarf_CFI *frames;
	VECTOR(void *) expanded_sections;

	VECTOR(struct dwarf_unit *) units;
	struct map unit_of_header; /* Dwarf_CU -> unit */
	struct span_table unit_spans;

	struct map functions;     /* entry -> debug_function */
	struct map types;         /* entry -> native_type */
	struct map passed_values; /* by return address and register */
	unsigned type_depth;

	struct name_index *names; /* NULL until a name is looked up */
};

/* --- sections.c --- */

bool sections_have_dwarf(Elf *elf);

/* libdw would read on past the end of a table whose last string has no NUL. */
bool sections_have_sound_strings(Dwarf *dwarf);

/* Decompresses what libdw cannot. Those sections may be read only while `info` lives. */
struct error *sections_expand(struct debug_info *info, Elf *elf) MUST_CHECK;

/* Gives the lines of discarded code addresses that no code has. Call it before any is read. */
void sections_move_discarded_lines(const struct debug_info *info);

/* --- die.c --- */

static inline uint64_t die_key(const Dwarf_Die *die)
{
	return (uintptr_t)die->addr;
}

/* Names the file and the entry, which may be NULL. Without a reason, gives libdw's. */
struct error *damaged(const struct debug_info *info, Dwarf_Die *die, const char *reason) MUST_CHECK;

/* These also look at the entries that this one completes or is an instance of. */
const char *die_text(Dwarf_Die *die, unsigned attribute);
bool die_flag(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out);

/* The path that DW_AT_decl_file or DW_AT_call_file stands for, or NULL. */
const char *die_file(Dwarf_Die *die, unsigned attribute);

/* Follows DW_AT_abstract_origin or DW_AT_specification as far as it goes. */
Dwarf_Die die_follow(Dwarf_Die *die, unsigned attribute);

/* Declares `child`. Damage ends the loop early, which die_walk() would have reported. */
#define DIE_EACH_CHILD(child, parent)                                                              \
	for (Dwarf_Die child = die_first_child(parent); (child).addr; die_advance(&(child)))

Dwarf_Die die_first_child(Dwarf_Die *parent);
void die_advance(Dwarf_Die *die);

/* The way from a unit down to an entry. */
struct die_path {
	Dwarf_Die die;
	int tag;
	const char *namespace; /* "outer::inner::", or "" */
	struct die_path *parent;
};

/* Visits what is under a unit, parents first. The visitor says whether to go into an entry. */
struct error *die_walk(struct debug_info *info, struct dwarf_unit *unit,
		       bool (*visit)(void *context, struct die_path *path),
		       void *context) MUST_CHECK;

/* --- units.c --- */

struct error *units_read(struct debug_info *info) MUST_CHECK;
void units_deinit(struct debug_info *info);

/* NULL if no unit has code at the address. */
struct dwarf_unit *unit_at(struct debug_info *info, uint64_t address);
struct dwarf_unit *unit_of(struct debug_info *info, Dwarf_Die *die);

bool unit_is_in_c(struct dwarf_unit *unit);
bool unit_is_from_gcc(struct dwarf_unit *unit);
bool unit_is_optimised_by_gcc(struct dwarf_unit *unit);

/* The function with code at the address. out->addr is NULL if there is none. */
struct error *unit_function_at(struct debug_info *info, struct dwarf_unit *unit, uint64_t address,
			       Dwarf_Die *out) MUST_CHECK;

/* With its namespaces and classes, or NULL if it has no name. */
const char *die_qualified_name(struct debug_info *info, Dwarf_Die *die);

/* False for the address, near 0, that a linker gives to code that it has discarded. */
bool address_is_code(const struct debug_info *info, uint64_t address);

/* --- types.c and records.c --- */

struct debug_type {
	struct native_type type;
	struct debug_info *info;
	Dwarf_Die die;
	Dwarf_Die definition; /* of a complete record: `die` may only declare it */
	bool is_being_completed, contents_are_sought;
	const struct native_contents *contents;
};

struct error *type_read(struct debug_info *info, Dwarf_Die *die,
			const struct native_type **out) MUST_CHECK;

/* The type that an entry has, which is void if it names none. */
struct error *type_of(struct debug_info *info, Dwarf_Die *die,
		      const struct native_type **out) MUST_CHECK;

/* A DW_AT_const_value, for a type of this sign and size. */
bool constant_read(Dwarf_Attribute *attribute, const struct native_type *type, int64_t *out);

struct error *record_read_members(const struct native_type *type) MUST_CHECK;

/* --- contents.c and variants.c --- */

/* For native_type.find_contents. */
const struct native_contents *contents_of_record(const struct native_type *type);
const struct native_contents *contents_of_pointer(const struct native_type *type);

/* Fills in a std::string that is only declared. False for any other type. */
bool contents_define_string(struct native_type *type);

/* False unless it is an enum of Rust's that has fields. */
bool variants_read(struct debug_type *record, struct native_contents *out);

/* --- names.c --- */

/* The definition of a struct or union that is only declared. out->addr is NULL without one. */
struct error *names_find_definition(struct debug_info *info, const struct native_type *declared,
				    Dwarf_Die *out) MUST_CHECK;
void names_destroy(struct name_index *names);

/* --- functions.c --- */

struct debug_function *function_read(struct debug_info *info, Dwarf_Die *die);
Dwarf_Die *function_die(struct debug_function *function);
bool function_is_second_half(struct die_path *copy);

/* --- variables.c --- */

/* *address is set as in struct debug_variable. */
enum storage_class variable_storage(Dwarf_Die *die, uint64_t *address);

struct error *variable_read(struct debug_info *info, Dwarf_Die *die,
			    const struct debug_variable **out) MUST_CHECK;
struct error *global_read(struct debug_info *info, Dwarf_Die *die,
			  const struct debug_variable **out) MUST_CHECK;
Dwarf_Die variable_die(const struct debug_variable *variable);

/* For a compiler that does not say, by where it has put the variables. */
bool unit_looks_optimised(struct debug_info *info, struct dwarf_unit *unit);
