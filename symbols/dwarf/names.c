/*
 * The index of names, built by one walk over every unit when a name is first looked up.
 *
 * The walk stays out of functions, which make up most of the entries. Where units disagree about a
 * name the first wins, but a definition always beats a declaration.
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
};

struct name_index {
	struct debug_info *info;
	struct map spaces[NAME_SPACE_COUNT];
};

static void put(struct name_index *index, enum name_space space, const char *name,
		struct named named)
{
	const struct named *rival = map_get_name(&index->spaces[space], name);

	if (!rival || rival->rank < named.rank)
		map_put_name(&index->spaces[space], name,
			     arena_copy(&index->info->arena, &named, sizeof named));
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

static void add_type(struct name_index *index, enum name_space space, struct die_path *path)
{
	if (!dwarf_hasattr(&path->die, DW_AT_declaration))
		add(index, space, path, (struct named){ path->die, RANK_DEFINED });
}

static void add_global(struct name_index *index, struct die_path *path)
{
	struct named named = { path->die, RANK_DECLARED };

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
		add(index, NAMES_OF_PROTOTYPES, path, (struct named){ path->die, RANK_DECLARED });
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
		    (struct named){ path->parent->die, RANK_DEFINED });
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

static struct error *build_index(struct debug_info *info)
{
	struct name_index *index = xcalloc(1, sizeof *index);

	index->info = info;
	VECTOR_EACH(unit, &info->units) {
		struct error *error = die_walk(info, *unit, index_entry, index);

		if (error) {
			names_destroy(index);
			return error;
		}
	}
	info->names = index;
	return NULL;
}

static struct error *find(struct debug_info *info, enum name_space space, const char *name,
			  struct named **out)
{
	if (!info->names)
		TRY(build_index(info));
	*out = map_get_name(&info->names->spaces[space], name);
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

struct error *debug_type_named(struct debug_info *info, enum native_kind kind, const char *name,
			       const struct native_type **out)
{
	struct named *named;

	*out = NULL;
	TRY(find(info, space_of_kind(kind), name, &named));

	/* C++ and Rust need no keyword before the name of a struct. */
	for (int space = NAMES_OF_STRUCTS; space <= NAMES_OF_ENUMS; space++)
		if (!named && kind == NATIVE_TYPEDEF)
			TRY(find(info, space, name, &named));
	return named ? type_read(info, &named->die, out) : NULL;
}

struct error *debug_enumerator_named(struct debug_info *info, const char *name,
				     const struct native_type **out, int64_t *value)
{
	const struct native_type *type;
	struct named *named;

	*out = NULL;
	TRY(find(info, NAMES_OF_ENUMERATORS, name, &named));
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

struct error *debug_global_named(struct debug_info *info, const char *name,
				 const struct debug_variable **out)
{
	struct named *named;

	*out = NULL;
	TRY(find(info, NAMES_OF_GLOBALS, name, &named));
	return named ? variable_read(info, &named->die, out) : NULL;
}

struct error *debug_prototype_named(struct debug_info *info, const char *name,
				    struct debug_function **out)
{
	struct named *named;

	TRY(find(info, NAMES_OF_PROTOTYPES, name, &named));
	*out = named ? function_read(info, &named->die) : NULL;
	return NULL;
}
