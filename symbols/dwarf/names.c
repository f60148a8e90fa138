/*
 * The index of names, built by one walk over every unit when a name is first looked up.
 *
 * The walk stays out of functions, which make up most of the entries. Where units disagree about a
 * name the first wins, but a definition always beats a declaration. The index remembers that they
 * disagreed, so that the unit nearest to the question can be asked.
 */
#include "symbols/dwarf/names.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/reader.h"

enum name_space {
	NAMES_OF_STRUCTS,
	NAMES_OF_UNIONS,
	NAMES_OF_ENUMS,
	NAMES_OF_TYPEDEFS,
	NAMES_OF_ENUMERATORS, /* these lead to the enum */
	NAMES_OF_GLOBALS,
	NAMES_OF_PROTOTYPES,
	NAME_SPACE_COUNT,
};

/* Among entries of one name, the highest rank wins. */
enum rank { RANK_DECLARED, RANK_IN_NAMESPACE, RANK_DEFINED, RANK_EXPORTED };

struct named {
	Dwarf_Die die;
	enum rank rank;
	uint64_t identity; /* equal for the copies that a header leaves; 0 if it is unknown */
	bool is_ambiguous;
};

struct name_index {
	struct debug_info *info;
	struct map spaces[NAME_SPACE_COUNT];
};

/* A name outside all namespaces is no rival of one that can be written with its namespace. */
static bool are_peers(const struct named *a, const struct named *b)
{
	return (a->rank == RANK_IN_NAMESPACE) == (b->rank == RANK_IN_NAMESPACE);
}

static bool differ(const struct named *a, const struct named *b)
{
	return a->identity && b->identity && a->identity != b->identity;
}

static void put(struct name_index *index, enum name_space space, const char *name,
		struct named named)
{
	struct named *rival = map_get_name(&index->spaces[space], name);

	if (!rival) {
		map_put_name(&index->spaces[space], name,
			     arena_copy(&index->info->arena, &named, sizeof named));
		return;
	}

	named.is_ambiguous =
		are_peers(rival, &named) && (rival->is_ambiguous || differ(rival, &named));
	if (rival->rank < named.rank)
		*rival = named;
	rival->is_ambiguous |= named.is_ambiguous;
}

static void add(struct name_index *index, enum name_space space, struct die_path *path,
		struct named named)
{
	const char *name = die_text(&path->die, DW_AT_name);

	if (!name)
		return;
	if (*path->namespace) {
		put(index, space, arena_printf(&index->info->arena, "%s%s", path->namespace, name),
		    named);
		named.rank = LESSER(named.rank, RANK_IN_NAMESPACE);
	}
	put(index, space, name, named);
}

static uint64_t type_identity(Dwarf_Die *die)
{
	Dwarf_Die type;

	if (dwarf_peel_type(die, &type) != 0 || dwarf_hasattr(&type, DW_AT_declaration))
		return 0;
	return die_number(&type, DW_AT_decl_line, 0) << 32 ^ die_number(&type, DW_AT_byte_size, 0);
}

static uint64_t constant_identity(Dwarf_Die *die)
{
	return die_number(die, DW_AT_const_value, INT64_MAX) ^ INT64_MAX;
}

static uint64_t variable_identity(Dwarf_Die *die)
{
	uint64_t address = 0;
	enum storage_class storage = variable_storage(die, &address);

	return storage == STORAGE_STATIC || storage == STORAGE_THREAD ? address + 1
								      : constant_identity(die);
}

static void add_type(struct name_index *index, enum name_space space, struct die_path *path)
{
	if (!dwarf_hasattr(&path->die, DW_AT_declaration))
		add(index, space, path,
		    (struct named){ path->die, RANK_DEFINED, type_identity(&path->die), false });
}

static void add_global(struct name_index *index, struct die_path *path)
{
	struct named named = { path->die, RANK_DECLARED, variable_identity(&path->die), false };

	if (dwarf_hasattr(&path->die, DW_AT_location) ||
	    dwarf_hasattr(&path->die, DW_AT_const_value))
		named.rank = die_flag(&path->die, DW_AT_external) ? RANK_EXPORTED : RANK_DEFINED;
	add(index, NAMES_OF_GLOBALS, path, named);

	/* C++ defines a variable outside the namespace or class that declares it. */
	const char *symbol = die_text(&path->die, DW_AT_linkage_name);
	if (symbol && named.rank != RANK_DECLARED)
		put(index, NAMES_OF_GLOBALS, demangle(&index->info->arena, symbol), named);
}

/* gcc also declares its built-in functions, with neither parameters nor a line. */
static void add_prototype(struct name_index *index, struct die_path *path)
{
	if (!*path->namespace && dwarf_hasattr(&path->die, DW_AT_prototyped) &&
	    die_flag(&path->die, DW_AT_external) && die_number(&path->die, DW_AT_decl_line, 0))
		add(index, NAMES_OF_PROTOTYPES, path,
		    (struct named){ path->die, .rank = RANK_DECLARED });
}

static bool index_entry(void *context, struct die_path *path)
{
	struct name_index *index = context;

	switch (path->tag) {
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		add_type(index, NAMES_OF_STRUCTS, path);
		return true;
	case DW_TAG_union_type:
		add_type(index, NAMES_OF_UNIONS, path);
		return true;
	case DW_TAG_enumeration_type:
		add_type(index, NAMES_OF_ENUMS, path);
		return true;
	case DW_TAG_typedef:
	case DW_TAG_base_type:
		add_type(index, NAMES_OF_TYPEDEFS, path);
		return false;
	case DW_TAG_enumerator:
		add(index, NAMES_OF_ENUMERATORS, path,
		    (struct named){ path->parent->die, RANK_DEFINED, constant_identity(&path->die),
				    false });
		return false;
	case DW_TAG_variable:
		add_global(index, path);
		return false;
	case DW_TAG_subprogram:
		add_prototype(index, path);
		return false;
	default:
		return path->tag == DW_TAG_namespace;
	}
}

void names_destroy(struct name_index *names)
{
	for (size_t i = 0; names && i < NAME_SPACE_COUNT; i++)
		map_deinit(&names->spaces[i]);
	free(names);
}

static struct error *build_index(struct debug_info *info, struct dwarf_unit **units, size_t count,
				 struct name_index **out)
{
	struct name_index *index = xcalloc(1, sizeof *index);

	index->info = info;
	for (size_t i = 0; i < count; i++) {
		struct error *error = die_walk(info, units[i], index_entry, index);

		if (error) {
			names_destroy(index);
			return error;
		}
	}
	*out = index;
	return NULL;
}

static struct error *find(struct debug_info *info, enum name_space space, const char *name,
			  struct named **out)
{
	if (!info->names)
		TRY(build_index(info, info->units.items, info->units.count, &info->names));
	*out = map_get_name(&info->names->spaces[space], name);
	return NULL;
}

/* After link-time optimisation, only a function's origin is in the unit of its source file. */
static struct error *find_near(struct debug_info *info, enum name_space space,
			       const struct name_query *query, struct named **out)
{
	Dwarf_Die origin = die_follow(function_die(query->near), DW_AT_abstract_origin);
	struct dwarf_unit *unit = unit_of(info, &origin);

	if (unit && !unit->names)
		TRY(build_index(info, &unit, 1, &unit->names));
	*out = unit ? map_get_name(&unit->names->spaces[space], query->name) : NULL;
	return NULL;
}

static struct error *answer(struct debug_info *info, enum name_space space,
			    struct name_query *query, struct named **out)
{
	struct named *near = NULL;

	TRY(find(info, space, query->name, out));
	query->is_ambiguous = *out && (*out)->is_ambiguous;
	query->is_guessed = false;
	if (!query->is_ambiguous)
		return NULL;
	if (query->near)
		TRY(find_near(info, space, query, &near));
	if (near && near->rank >= LESSER((*out)->rank, RANK_DEFINED))
		*out = near;
	query->is_guessed = (*out)->is_ambiguous && (*out)->rank != RANK_EXPORTED;
	query->position = (struct source_position){ die_file(&(*out)->die, DW_AT_decl_file),
						    die_number(&(*out)->die, DW_AT_decl_line, 0) };
	return NULL;
}

static enum name_space space_of_kind(enum native_kind kind)
{
	if (kind == NATIVE_STRUCT)
		return NAMES_OF_STRUCTS;
	if (kind == NATIVE_UNION)
		return NAMES_OF_UNIONS;
	return kind == NATIVE_ENUM ? NAMES_OF_ENUMS : NAMES_OF_TYPEDEFS;
}

struct error *names_find_definition(struct debug_info *info, const struct native_type *declared,
				    Dwarf_Die *out)
{
	struct named *named = NULL;

	if (declared->name)
		TRY(find(info, space_of_kind(declared->kind), declared->name, &named));
	*out = named && named->rank == RANK_DEFINED ? named->die : (Dwarf_Die){ 0 };
	return NULL;
}

struct error *debug_type_named(struct debug_info *info, enum native_kind kind,
			       struct name_query *query, const struct native_type **out)
{
	struct named *named;

	*out = NULL;
	TRY(answer(info, space_of_kind(kind), query, &named));

	/* C++ and Rust need no keyword before the name of a struct. */
	for (int space = NAMES_OF_STRUCTS; space <= NAMES_OF_ENUMS; space++)
		if (!named && kind == NATIVE_TYPEDEF)
			TRY(answer(info, space, query, &named));
	return named ? type_read(info, &named->die, out) : NULL;
}

struct error *debug_enumerator_named(struct debug_info *info, struct name_query *query,
				     const struct native_type **out, int64_t *value)
{
	const char *name = query->name;
	const struct native_type *type;
	struct named *named;

	*out = NULL;
	TRY(answer(info, NAMES_OF_ENUMERATORS, query, &named));
	if (!named)
		return NULL;
	TRY(type_read(info, &named->die, &type));

	const char *plain = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
	for (size_t i = 0; i < type->count && type->kind == NATIVE_ENUM; i++) {
		if (text_equal(type->enumerators[i].name, plain)) {
			*out = type;
			*value = type->enumerators[i].value;
		}
	}
	return NULL;
}

struct error *debug_global_named(struct debug_info *info, struct name_query *query,
				 const struct debug_variable **out)
{
	struct named *named;

	*out = NULL;
	TRY(answer(info, NAMES_OF_GLOBALS, query, &named));
	return named ? global_read(info, &named->die, out) : NULL;
}

struct error *debug_prototype_named(struct debug_info *info, const char *name,
				    struct debug_function **out)
{
	struct named *named;

	TRY(find(info, NAMES_OF_PROTOTYPES, name, &named));
	*out = named ? function_read(info, &named->die) : NULL;
	return NULL;
}
