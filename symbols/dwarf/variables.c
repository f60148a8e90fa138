/* Variables and the scopes that hold them. Finding a variable's value is for location.c. */
#include "symbols/dwarf/variables.h"

#include "symbols/dwarf/expression.h"
#include "symbols/dwarf/reader.h"

struct variable_entry {
	struct debug_variable variable;
	Dwarf_Die die;
};

Dwarf_Die variable_die(const struct debug_variable *variable)
{
	return CONTAINER_OF(variable, const struct variable_entry, variable)->die;
}

static enum storage storage_of(Dwarf_Die *die, uint64_t *address)
{
	struct expression place;

	if (!dwarf_attr_integrate(die, DW_AT_location, &place.attribute))
		return dwarf_hasattr_integrate(die, DW_AT_const_value) ? STORAGE_CONSTANT
								       : STORAGE_NONE;
	if (dwarf_getlocation(&place.attribute, &place.operations, &place.count) != 0)
		return STORAGE_MOVING;
	if (place.count == 0)
		return STORAGE_NONE;

	unsigned last = place.operations[place.count - 1].atom;
	if (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address)
		return STORAGE_THREAD;
	if (place.count == 1 && expression_address(&place, place.operations, address))
		return *address ? STORAGE_STATIC : STORAGE_NONE;
	return STORAGE_FIXED;
}

struct error *variable_read(struct debug_info *info, Dwarf_Die *die,
			    const struct debug_variable **out)
{
	struct variable_entry *entry = ARENA_NEW(&info->arena, struct variable_entry);

	entry->die = *die;
	entry->variable.name = die_text(die, DW_AT_name);
	entry->variable.storage = storage_of(die, &entry->variable.address);
	*out = &entry->variable;
	return type_of(info, die, &entry->variable.type);
}

static struct error *add_variables(struct debug_info *info, Dwarf_Die *scope,
				   struct debug_variable_list *out)
{
	DIE_EACH_CHILD(child, scope) {
		const struct debug_variable *variable;
		int tag = dwarf_tag(&child);

		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
		    !die_text(&child, DW_AT_name) || dwarf_hasattr(&child, DW_AT_declaration))
			continue;
		TRY(variable_read(info, &child, &variable));
		vector_push(out, variable);
	}
	return NULL;
}

/* What a copy does not mention is still in its origin: statics, and what was optimised out. */
static struct error *add_scope(struct debug_info *info, Dwarf_Die *scope,
			       struct debug_variable_list *out)
{
	Dwarf_Die origin = die_follow(scope, DW_AT_abstract_origin);

	TRY(add_variables(info, scope, out));
	return origin.addr == scope->addr ? NULL : add_variables(info, &origin, out);
}

struct error *debug_locals(struct debug_info *info, struct debug_function *function,
			   uint64_t address, struct debug_variable_list *out)
{
	Dwarf_Die *outermost = function_die(function);
	struct scope_chain chain;
	size_t first = 0;

	TRY(scopes_at(info, address, &chain));
	while (first < chain.count && chain.scopes[first].addr != outermost->addr)
		first++;

	size_t end = first + 1;
	while (end < chain.count && dwarf_tag(&chain.scopes[end]) != DW_TAG_inlined_subroutine)
		end++;
	while (--end > first)
		TRY(add_scope(info, &chain.scopes[end], out));
	return add_scope(info, outermost, out);
}
