/*
 * Compilation units, and the way from an address to a function.
 *
 * Opening reads only the top entry of each unit, for the code that it covers; .debug_aranges says
 * the same, but clang does not write it. A unit's tree is surveyed when it is first needed.
 */
#include "symbols/dwarf/reader.h"

#include <elfutils/libdwfl.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/dwarf/info.h"
#include "symbols/object_elf.h"

bool address_is_code(const struct debug_info *info, uint64_t address)
{
	return address != 0 && object_code_range_at(info->object, address);
}

static void add_spans(const struct debug_info *info, struct span_table *table, Dwarf_Die *covering,
		      const Dwarf_Die *owner)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(covering, next, &base, &start, &end)) > 0;)
		if (start < end && address_is_code(info, start))
			vector_push(table, { { start, end }, *owner });
}

/* Of the entries that share code, the first in the file ends up last, where it is found. */
static int compare_spans(const void *left, const void *right)
{
	const struct dwarf_span *a = left;
	const struct dwarf_span *b = right;

	if (a->range.start != b->range.start)
		return COMPARE(a->range.start, b->range.start);
	return COMPARE(die_key(&b->die), die_key(&a->die));
}

static struct dwarf_span *span_at(const struct span_table *table, uint64_t address)
{
	size_t low = 0;
	size_t high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->items[middle].range.start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < table->items[low - 1].range.end ? &table->items[low - 1] : NULL;
}

static struct error *read_units_of(struct debug_info *info, Dwarf *dwarf)
{
	Dwarf_CU *header = NULL;
	Dwarf_Die top, split;
	uint8_t kind;
	int status;

	while ((status = dwarf_get_units(dwarf, header, &header, NULL, &kind, &top, &split)) == 0) {
		if (!top.addr || dwarf_tag(&top) == DW_TAG_invalid)
			return damaged(info, NULL, "a unit cannot be read");

		/*
		 * With -gsplit-dwarf the tree is in a .dwo file, and only the addresses are here.
		 */
		struct dwarf_unit *unit = ARENA_NEW(&info->arena, struct dwarf_unit);
		unit->die = kind == DW_UT_skeleton && split.addr ? split : top;
		unit->is_missing = kind == DW_UT_skeleton && !split.addr;
		vector_push(&info->units, unit);
		map_put(&info->unit_of_header, (uintptr_t)unit->die.cu, unit);
		add_spans(info, &info->unit_spans, &top, &unit->die);
	}
	return status < 0 ? damaged(info, NULL, NULL) : NULL;
}

struct error *units_read(struct debug_info *info)
{
	TRY(read_units_of(info, info->dwarf));
	if (info->units.count == 0)
		return damaged(info, NULL, "it has no units");
	vector_sort(&info->unit_spans, compare_spans);

	/* A supplement may hold nothing but strings, which libdw calls an error. */
	if (info->supplement)
		error_free(read_units_of(info, info->supplement));
	return NULL;
}

void units_deinit(struct debug_info *info)
{
	VECTOR_EACH(unit, &info->units) {
		vector_deinit(&(*unit)->functions);
		map_deinit(&(*unit)->namespaces);
		names_destroy((*unit)->names);
	}
	vector_deinit(&info->units);
	vector_deinit(&info->unit_spans);
	map_deinit(&info->unit_of_header);
}

struct dwarf_unit *unit_of(struct debug_info *info, Dwarf_Die *die)
{
	return map_get(&info->unit_of_header, (uintptr_t)die->cu);
}

struct dwarf_unit *unit_at(struct debug_info *info, uint64_t address)
{
	struct dwarf_span *span = span_at(&info->unit_spans, address);

	return span ? unit_of(info, &span->die) : NULL;
}

bool unit_is_in_c(struct dwarf_unit *unit)
{
	enum { C17 = 0x2c };
	int language = dwarf_srclang(&unit->die);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == C17;
}

bool unit_is_from_gcc(struct dwarf_unit *unit)
{
	const char *producer = die_text(&unit->die, DW_AT_producer);

	return producer && text_starts_with(producer, "GNU ");
}

bool unit_is_optimised_by_gcc(struct dwarf_unit *unit)
{
	const char *producer = die_text(&unit->die, DW_AT_producer);
	const char *level = NULL;

	if (!unit_is_from_gcc(unit))
		return false;
	for (const char *flag = producer; (flag = strstr(flag + 1, " -O"));)
		level = flag + strlen(" -O");
	return level && *level != '0';
}

static struct error *missing(struct debug_info *info, struct dwarf_unit *unit)
{
	const char *path = object_path(info->object);
	const char *part =
		die_text(&unit->die, DW_AT_dwo_name) ?: die_text(&unit->die, DW_AT_GNU_dwo_name);
	AUTO_FREE char *package = xasprintf("%s/%s.dwp", object_root(info->object), path);

	if (access(package, F_OK) == 0)
		return error_create(
			"the debug information of %s is in %s.dwp, which libdw %s cannot "
			"read: that takes elfutils 0.191 or later and the .dwp of this very "
			"build; or keep the .dwo files, or build without -gsplit-dwarf",
			path_basename(path), path_basename(path), dwfl_version(NULL));
	return error_create(
		"%s was built with -gsplit-dwarf, and %s is missing, unreadable or from "
		"another build",
		path_basename(path), part ? part : "a .dwo file");
}

struct error *debug_info_check_whole(struct debug_info *info)
{
	VECTOR_EACH(unit, &info->units)
		if ((*unit)->is_missing)
			return missing(info, *unit);
	return NULL;
}

/* --- The survey of one unit --- */

struct unit_survey {
	struct debug_info *info;
	struct dwarf_unit *unit;
};

static bool survey_entry(void *context, struct die_path *path)
{
	struct unit_survey *survey = context;

	if (path->tag == DW_TAG_formal_parameter || path->tag == DW_TAG_member)
		return false;
	if (path->tag == DW_TAG_subprogram)
		add_spans(survey->info, &survey->unit->functions, &path->die, &path->die);
	if (*path->namespace)
		map_put(&survey->unit->namespaces, die_key(&path->die), (void *)path->namespace);
	return path->tag != DW_TAG_inlined_subroutine;
}

static struct error *survey_unit(struct debug_info *info, struct dwarf_unit *unit)
{
	struct unit_survey survey = { info, unit };

	if (unit->is_surveyed)
		return NULL;
	unit->functions.count = 0;
	TRY(die_walk(info, unit, survey_entry, &survey));
	vector_sort(&unit->functions, compare_spans);
	unit->is_surveyed = true;
	return NULL;
}

struct error *unit_function_at(struct debug_info *info, struct dwarf_unit *unit, uint64_t address,
			       Dwarf_Die *out)
{
	if (unit->is_missing)
		return missing(info, unit);
	TRY(survey_unit(info, unit));

	const struct dwarf_span *span = span_at(&unit->functions, address);
	*out = span ? span->die : (Dwarf_Die){ 0 };
	return NULL;
}

const char *die_qualified_name(struct debug_info *info, Dwarf_Die *die)
{
	const char *name = die_text(die, DW_AT_name);
	Dwarf_Die origin = die_follow(die, DW_AT_abstract_origin);
	Dwarf_Die declaration = die_follow(&origin, DW_AT_specification);
	struct dwarf_unit *unit = unit_of(info, &declaration);

	if (!name || !unit)
		return name;

	/* In a damaged unit, the plain name will have to do. */
	error_free(survey_unit(info, unit));
	const char *namespace = map_get(&unit->namespaces, die_key(&declaration));
	return namespace ? arena_printf(&info->arena, "%s%s", namespace, name) : name;
}
