/*
 * Most copies of a function are in the unit that defines it, so that unit is always read. Others
 * can have them after link-time optimisation, or from a header. Those are read within a budget,
 * since this is asked without the user's having asked for debug information.
 */
#include "symbols/dwarf/inlining.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/reader.h"
#include "symbols/object_private.h"

enum { SMALL_BYTES = 2 << 20 }; /* about half of QUICK_LOOK_ENTRIES */

struct inlining_search {
	struct debug_info *info;
	const struct debug_function *function;
	size_t entries_seen;
	struct debug_function *caller;
};

static bool is_copy(const struct inlining_search *search, struct die_path *path)
{
	const char *symbol = die_text(&path->die, DW_AT_linkage_name);
	const char *name = die_text(&path->die, DW_AT_name);

	if (!(symbol && text_equal(symbol, search->function->symbol)) &&
	    !(name && text_ends_with(search->function->name, name)))
		return false;

	const struct debug_function *copy = function_read(search->info, &path->die);
	return demangle_equal(copy->symbol, search->function->symbol) &&
	       address_is_code(search->info, copy->entry) && !function_is_second_half(path);
}

static bool visit(void *context, struct die_path *path)
{
	struct inlining_search *search = context;

	search->entries_seen++;
	if (!search->caller && path->tag == DW_TAG_inlined_subroutine && is_copy(search, path)) {
		while (path->parent && path->tag != DW_TAG_subprogram)
			path = path->parent;

		/* One variant of a destructor holds another, and each has the probes. */
		struct debug_function *caller = function_read(search->info, &path->die);
		if (!strchr(caller->name, '~') || !text_equal(caller->name, search->function->name))
			search->caller = caller;
	}
	return !search->caller;
}

struct error *debug_function_inlined_in(struct debug_info *info, struct debug_function *function,
					struct debug_function **caller)
{
	struct inlining_search search = { .info = info, .function = function };
	struct dwarf_unit *own = unit_of(info, function_die(function));

	*caller = NULL;
	if (own)
		TRY(die_walk(info, own, visit, &search));
	VECTOR_EACH(unit, &info->units)
		if (*unit != own && !search.caller && search.entries_seen < QUICK_LOOK_ENTRIES)
			TRY(die_walk(info, *unit, visit, &search));
	*caller = search.caller;
	return NULL;
}

/* Go wrote the older, GNU form of compression until 1.18. */
static Elf_Scn *entries_section(Elf *elf, GElf_Shdr *header)
{
	return elf_file_section(elf, ".debug_info", header)
		       ?: elf_file_section(elf, ".zdebug_info", header);
}

static bool has_entries(Elf *elf)
{
	GElf_Shdr header;

	return entries_section(elf, &header) && header.sh_type != SHT_NOBITS;
}

/* Once they are expanded. */
static uint64_t size_of_entries(Elf *elf)
{
	GElf_Shdr header;
	GElf_Chdr compression;
	Elf_Scn *section = entries_section(elf, &header);

	if (!section)
		return 0;
	return gelf_getchdr(section, &compression) ? compression.ch_size : header.sh_size;
}

bool debug_info_is_small(struct object *object, bool may_be_separate)
{
	if (!debug_info_is_local(object, may_be_separate))
		return false;

	Elf *elf = has_entries(object_elf(object)) ? object_elf(object) : object_debug_elf(object);
	return size_of_entries(elf) <= SMALL_BYTES;
}

bool debug_info_is_local(struct object *object, bool may_be_separate)
{
	return has_entries(object_elf(object)) ||
	       (may_be_separate && has_entries(object_debug_elf(object)));
}
