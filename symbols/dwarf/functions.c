/*
 * Functions.
 *
 * One that is inlined or cloned has an abstract entry, with the names and types, and a concrete one
 * for each body of code, with the addresses. A concrete entry may list fewer parameters than the
 * source has, and in another order, so the signature comes from the abstract one.
 */
#include "symbols/dwarf/functions.h"

#include "base/text.h"
#include "symbols/dwarf/reader.h"
#include "symbols/dwarf/variables.h"

struct function_entry {
	struct debug_function function;
	struct debug_info *info;
	Dwarf_Die die;
	struct debug_signature *signature; /* NULL until it is asked for */
};

struct die_list {
	VECTOR_FIELDS(Dwarf_Die);
};

static struct function_entry *entry_of(struct debug_function *function)
{
	return CONTAINER_OF(function, struct function_entry, function);
}

Dwarf_Die *function_die(struct debug_function *function)
{
	return &entry_of(function)->die;
}

/* What dwz factors out has no language, and of functions it holds only declarations. */
static enum source_language language_of(struct dwarf_unit *unit)
{
	enum { UNSTATED = -1, C_PLUS_PLUS_17 = 0x2a, C_PLUS_PLUS_20 = 0x2b };

	if (!unit || unit_is_in_c(unit))
		return LANGUAGE_C_FAMILY;
	switch (dwarf_srclang(&unit->die)) {
	case UNSTATED:
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case C_PLUS_PLUS_17:
	case C_PLUS_PLUS_20:
	case DW_LANG_ObjC:
	case DW_LANG_ObjC_plus_plus:
		return LANGUAGE_C_FAMILY;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go: /* gccgo has a convention and layouts of its own */
		return unit_is_from_gcc(unit) ? LANGUAGE_OTHER : LANGUAGE_GO;
	case DW_LANG_Mips_Assembler: /* whatever the CPU */
		return LANGUAGE_ASSEMBLER;
	default:
		return LANGUAGE_OTHER;
	}
}

/* gcc records its flags, and clang lists the calls of a function only when it optimises. */
static bool is_optimised(struct debug_info *info, struct dwarf_unit *unit, Dwarf_Die *die)
{
	if (language_of(unit) == LANGUAGE_RUST)
		return unit_looks_optimised(info, unit);
	if (unit && unit_is_from_gcc(unit))
		return unit_is_optimised_by_gcc(unit);
	return die_flag(die, DW_AT_call_all_calls) || die_flag(die, DW_AT_GNU_all_call_sites);
}

/* A function in several parts lists the one that it starts in first. */
static uint64_t entry_address(Dwarf_Die *die)
{
	Dwarf_Addr entry, base, end;

	if (dwarf_entrypc(die, &entry) == 0 || dwarf_ranges(die, 0, &base, &entry, &end) > 0)
		return entry;
	return 0;
}

struct debug_function *function_read(struct debug_info *info, Dwarf_Die *die)
{
	struct function_entry *entry = map_get(&info->functions, die_key(die));

	if (entry)
		return &entry->function;

	struct dwarf_unit *unit = unit_of(info, die);
	const char *name = die_qualified_name(info, die);
	const char *symbol = die_text(die, DW_AT_linkage_name);
	uint64_t convention = die_number(die, DW_AT_calling_convention, DW_CC_normal);
	entry = ARENA_NEW(&info->arena, struct function_entry);
	*entry = (struct function_entry){ .info = info, .die = *die };
	entry->function = (struct debug_function){
		.name = name ? name : "?",
		.language = language_of(unit),
		.entry = entry_address(die),
		.is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine,
		.is_exported = die_flag(die, DW_AT_external),
		.is_from_gcc = unit && unit_is_from_gcc(unit),
		.is_optimised = is_optimised(info, unit, die),
		.has_own_convention = convention != DW_CC_normal && convention != DW_CC_nocall,
		.is_reshaped = convention == DW_CC_nocall,
		.is_old_style = unit && unit_is_in_c(unit) && !die_flag(die, DW_AT_prototyped),
	};

	/* In C a linkage name is an alias for the linker's eyes, such as __GI_memcpy. */
	entry->function.symbol =
		symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R')
			? symbol
			: entry->function.name;
	map_put(&info->functions, die_key(die), entry);
	return &entry->function;
}

struct error *debug_function_at(struct debug_info *info, uint64_t address,
				struct debug_function **out)
{
	struct dwarf_unit *unit = unit_at(info, address);
	Dwarf_Die die = { 0 };

	if (unit)
		TRY(unit_function_at(info, unit, address, &die));
	*out = die.addr ? function_read(info, &die) : NULL;
	return NULL;
}

struct source_position debug_function_position(struct debug_function *function)
{
	Dwarf_Die *die = function_die(function);

	return (struct source_position){ die_file(die, DW_AT_decl_file),
					 die_number(die, DW_AT_decl_line, 0) };
}

/* --- Signatures --- */

static void list_parameters(Dwarf_Die *function, struct die_list *out)
{
	DIE_EACH_CHILD(child, function) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    !die_flag(&child, DW_AT_variable_parameter))
			vector_push(out, child);
		if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack)
			continue;
		DIE_EACH_CHILD(packed, &child)
			vector_push(out, packed);
	}
}

static bool is_variadic(Dwarf_Die *function)
{
	DIE_EACH_CHILD(child, function)
		if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
			return true;
	return false;
}

static Dwarf_Die *find_instance(struct die_list *concrete, const Dwarf_Die *abstract)
{
	VECTOR_EACH(candidate, concrete)
		if (die_follow(candidate, DW_AT_abstract_origin).addr == abstract->addr)
			return candidate;
	return NULL;
}

/* In the order of the source, each by its concrete entry where it has one. */
static void match_parameters(Dwarf_Die *function, Dwarf_Die *origin, struct die_list *out)
{
	AUTO_VECTOR struct die_list abstract = { 0 };
	AUTO_VECTOR struct die_list concrete = { 0 };

	list_parameters(origin, &abstract);
	list_parameters(function, &concrete);
	VECTOR_EACH(parameter, &abstract) {
		Dwarf_Die *instance = find_instance(&concrete, parameter);

		/*
		 * gcc gives destructors hidden parameters, after `this`, that few instances take.
		 */
		if (instance || out->count == 0 || !die_flag(parameter, DW_AT_artificial))
			vector_push(out, instance ? *instance : *parameter);
	}
}

/* Go lists results as parameters, some of them twice, and leaves nameless ones out of an origin. */
static void list_go_parameters(Dwarf_Die *function, bool wants_results, struct die_list *out)
{
	const char *previous = "";

	DIE_EACH_CHILD(child, function) {
		const char *name = die_text(&child, DW_AT_name) ?: "";
		bool is_result = die_flag(&child, DW_AT_variable_parameter);

		if (dwarf_tag(&child) != DW_TAG_formal_parameter || is_result != wants_results)
			continue;
		if (!text_equal(name, previous) || text_equal(name, "_"))
			vector_push(out, child);
		previous = name;
	}
}

/* Go makes up names such as ~r0. */
static struct native_member member_for(const struct debug_variable *variable)
{
	const char *name = variable->name;

	return (struct native_member){ .name = name && *name == '~' ? NULL : name,
				       .type = variable->type };
}

static struct error *read_results(struct function_entry *entry, struct debug_signature *out)
{
	AUTO_VECTOR VECTOR(struct native_member) results = { 0 };
	AUTO_VECTOR struct die_list dies = { 0 };
	const struct debug_variable *variable;

	TRY(type_of(entry->info, &entry->die, &out->type.target));
	if (entry->function.language == LANGUAGE_GO)
		list_go_parameters(&entry->die, true, &dies);
	else if (native_type_resolve(out->type.target)->kind != NATIVE_VOID)
		vector_push(&results, { .type = out->type.target });
	VECTOR_EACH(die, &dies) {
		TRY(variable_read(entry->info, die, &variable));
		vector_push(&results, member_for(variable));
		out->type.target = results.items[0].type;
	}
	out->result_count = results.count;
	out->results = arena_copy(&entry->info->arena, results.items,
				  results.count * sizeof *results.items);
	return NULL;
}

static struct error *read_signature(struct function_entry *entry, struct debug_signature *out)
{
	struct arena *arena = &entry->info->arena;
	Dwarf_Die origin = die_follow(&entry->die, DW_AT_abstract_origin);
	AUTO_VECTOR struct die_list dies = { 0 };

	if (dwarf_hasattr(&origin, DW_AT_abstract_origin))
		return damaged(entry->info, &entry->die, "a function is an instance of nothing");
	if (entry->function.language == LANGUAGE_GO && !entry->function.is_inlined)
		list_go_parameters(&entry->die, false, &dies);
	else
		match_parameters(&entry->die, &origin, &dies);

	struct native_member *members = arena_alloc(arena, dies.count * sizeof *members);
	const struct debug_variable **parameters = arena_alloc(arena, dies.count * sizeof(void *));
	for (size_t i = 0; i < dies.count; i++) {
		TRY(variable_read(entry->info, &dies.items[i], &parameters[i]));
		members[i] = member_for(parameters[i]);
	}
	out->type = (struct native_type){ NATIVE_FUNCTION, .count = dies.count, .members = members,
					  .is_variadic = is_variadic(&origin) };
	out->parameters = parameters;
	return read_results(entry, out);
}

struct error *debug_function_signature(struct debug_function *function,
				       const struct debug_signature **out)
{
	struct function_entry *entry = entry_of(function);
	struct debug_signature signature;

	if (!entry->signature) {
		TRY(read_signature(entry, &signature));
		entry->signature = arena_copy(&entry->info->arena, &signature, sizeof signature);
	}
	*out = entry->signature;
	return NULL;
}

/* --- Inlined copies --- */

struct copy_collector {
	struct debug_info *info;
	struct debug_function_list *copies;
	size_t entries_seen;
};

/*
 * gcc splits a function in two, and may then inline the second half back into the first. That looks
 * like a call of the function to itself, made where it is declared, but it is no call.
 */
bool function_is_second_half(struct die_path *copy)
{
	struct die_path *caller = copy->parent;

	while (caller->parent && caller->tag == DW_TAG_lexical_block)
		caller = caller->parent;
	return die_follow(&caller->die, DW_AT_abstract_origin).addr ==
		       die_follow(&copy->die, DW_AT_abstract_origin).addr &&
	       die_number(&copy->die, DW_AT_call_line, 0) ==
		       die_number(&copy->die, DW_AT_decl_line, 0) &&
	       die_number(&copy->die, DW_AT_call_column, 0) ==
		       die_number(&copy->die, DW_AT_decl_column, 0);
}

/* The ranges inside a discarded function count from address 0, and may reach code that is there. */
static bool is_discarded(const struct debug_info *info, Dwarf_Die *function)
{
	return (dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges)) &&
	       !address_is_code(info, entry_address(function));
}

static bool collect_copy(void *context, struct die_path *path)
{
	struct copy_collector *search = context;

	search->entries_seen++;
	if (path->tag == DW_TAG_subprogram)
		return !is_discarded(search->info, &path->die);
	if (path->tag == DW_TAG_inlined_subroutine &&
	    address_is_code(search->info, entry_address(&path->die)) &&
	    !function_is_second_half(path))
		vector_push(search->copies, function_read(search->info, &path->die));
	return true;
}

struct error *debug_inlined_copies(struct debug_info *info, size_t most_entries,
				   struct debug_function_list *out)
{
	struct copy_collector search = { .info = info, .copies = out };

	VECTOR_EACH(unit, &info->units)
		if (search.entries_seen < most_entries)
			TRY(die_walk(info, *unit, collect_copy, &search));
	return NULL;
}
