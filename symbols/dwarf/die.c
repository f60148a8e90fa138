/* Reading the attributes of DWARF entries, and walking their trees. */
#include "symbols/dwarf/reader.h"

#include <inttypes.h>

#include "base/text.h"
#include "symbols/object_elf.h"

enum { LONGEST_ORIGIN_CHAIN = 16 };

struct error *damaged(const struct debug_info *info, Dwarf_Die *die, const char *reason)
{
	const char *file = path_basename(object_path(info->object));

	if (!reason)
		reason = dwarf_errmsg(-1);
	if (!die)
		return error_create("the debug information of %s is damaged: %s", file, reason);
	return error_create("the debug information of %s is damaged at entry %#" PRIx64 ": %s",
			    file, dwarf_dieoffset(die), reason);
}

const char *die_text(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) != 0)
		return otherwise;
	return number;
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *out)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), out) != NULL;
}

/* dwarf_decl_file() takes file 0 for "none", but in DWARF 5 it is the unit's own source. */
const char *die_file(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) != 0 ||
	    !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

Dwarf_Die die_follow(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Die last = *die;
	Dwarf_Attribute found;
	Dwarf_Die next;

	for (int i = 0; i < LONGEST_ORIGIN_CHAIN &&
			dwarf_formref_die(dwarf_attr(&last, attribute, &found), &next);
	     i++)
		last = next;
	return last;
}

Dwarf_Die die_first_child(Dwarf_Die *parent)
{
	Dwarf_Die child;

	return dwarf_child(parent, &child) == 0 ? child : (Dwarf_Die){ 0 };
}

/* As dwarf_siblingof(), but a sibling that does not lie further on is an error. */
static int next_sibling(Dwarf_Die *die)
{
	uint64_t before = die_key(die);
	int status = dwarf_siblingof(die, die);

	return status == 0 && die_key(die) <= before ? -1 : status;
}

void die_advance(Dwarf_Die *die)
{
	if (next_sibling(die) != 0)
		die->addr = NULL;
}

/* --- Walking --- */

struct die_walk {
	struct debug_info *info;
	bool (*visit)(void *context, struct die_path *path);
	void *context;
	bool has_namespaces;
};

static const char *namespace_inside(struct die_walk *walk, struct die_path *path)
{
	bool is_named_scope = path->tag == DW_TAG_namespace || path->tag == DW_TAG_class_type ||
			      path->tag == DW_TAG_structure_type || path->tag == DW_TAG_union_type;
	const char *name =
		walk->has_namespaces && is_named_scope ? dwarf_diename(&path->die) : NULL;

	if (!name)
		return path->namespace;
	return arena_printf(&walk->info->arena, "%s%s::", path->namespace, name);
}

static struct error *walk_children(struct die_walk *walk, struct die_path *parent, unsigned depth)
{
	struct die_path path = { .parent = parent };
	int status = dwarf_child(&parent->die, &path.die);

	if (depth == DEEPEST_NESTING)
		return damaged(walk->info, &parent->die, "its scopes nest without end");
	if (status == 0)
		path.namespace = namespace_inside(walk, parent);
	for (; status == 0; status = next_sibling(&path.die)) {
		path.tag = dwarf_tag(&path.die);
		if (path.tag == DW_TAG_invalid)
			return damaged(walk->info, &path.die, NULL);
		if (walk->visit(walk->context, &path))
			TRY(walk_children(walk, &path, depth + 1));
	}
	return status < 0 ? damaged(walk->info, &parent->die, NULL) : NULL;
}

struct error *die_walk(struct debug_info *info, struct dwarf_unit *unit,
		       bool (*visit)(void *context, struct die_path *path), void *context)
{
	struct die_walk walk = { info, visit, context, .has_namespaces = !unit_is_in_c(unit) };
	struct die_path root = { unit->die, dwarf_tag(&unit->die), "", NULL };

	return walk_children(&walk, &root, 0);
}
