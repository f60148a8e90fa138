/* Variables and the scopes that hold them. Finding a variable's value is for location.c. */
#include "symbols/dwarf/variables.h"

#include "symbols/dwarf/expression.h"
#include "symbols/dwarf/reader.h"
#include "symbols/object.h"

struct variable_entry {
	struct debug_variable variable;
	Dwarf_Die die;
};

Dwarf_Die variable_die(const struct debug_variable *variable)
{
	return CONTAINER_OF(variable, const struct variable_entry, variable)->die;
}

/* Split DWARF keeps the number in a table, since the linker has to fill it in. */
static bool read_thread_offset(struct expression *place, uint64_t *offset)
{
	const Dwarf_Op *first = place->operations;
	Dwarf_Attribute indexed;

	*offset = first->number;
	if (place->count != 2)
		return false;
	if (first->atom != DW_OP_constx && first->atom != DW_OP_GNU_const_index)
		return first->atom >= DW_OP_const1u && first->atom <= DW_OP_consts;
	return dwarf_getlocation_attr(&place->attribute, first, &indexed) == 0 &&
	       dwarf_formudata(&indexed, offset) == 0;
}

enum storage_class variable_storage(Dwarf_Die *die, uint64_t *address)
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
		return read_thread_offset(&place, address) ? STORAGE_THREAD : STORAGE_NONE;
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
	entry->variable.storage = variable_storage(die, &entry->variable.address);
	*out = &entry->variable;
	return type_of(info, die, &entry->variable.type);
}

/* On aarch64, gcc gives a thread-local variable no location, but its symbol has the offset. */
static void locate_by_thread_symbol(struct debug_info *info, struct variable_entry *entry)
{
	const char *symbol = die_text(&entry->die, DW_AT_linkage_name) ?: entry->variable.name;

	if (symbol && object_thread_local_named(info->object, symbol, &entry->variable.address))
		entry->variable.storage = STORAGE_THREAD;
}

struct error *global_read(struct debug_info *info, Dwarf_Die *die,
			  const struct debug_variable **out)
{
	TRY(variable_read(info, die, out));
	if ((*out)->storage == STORAGE_NONE)
		locate_by_thread_symbol(info, CONTAINER_OF(*out, struct variable_entry, variable));
	return NULL;
}

/* --- Whether an optimiser has been at work --- */

struct variable_sample {
	unsigned count, in_registers;
};

static bool is_ever_in_register(Dwarf_Attribute *place)
{
	Dwarf_Addr base, start, end;
	Dwarf_Op *operations;
	size_t count;
	unsigned number;

	for (ptrdiff_t next = 0; (next = dwarf_getlocations(place, next, &base, &start, &end,
							    &operations, &count)) > 0;)
		for (size_t i = 0; i < count; i++)
			if (expression_names_register(&operations[i], &number))
				return true;
	return false;
}

static bool sample_variable(void *context, struct die_path *path)
{
	enum { SAMPLE_SIZE = 1000 };
	struct variable_sample *sample = context;
	Dwarf_Attribute place;
	uint64_t address;

	if (sample->count == SAMPLE_SIZE)
		return false;
	if (dwarf_attr(&path->die, DW_AT_location, &place) &&
	    variable_storage(&path->die, &address) != STORAGE_STATIC) {
		sample->count++;
		sample->in_registers += is_ever_in_register(&place);
	}
	return true;
}

/*
 * rustc has some 2 variables of 100 in a register if it does not optimise, and over 50 if it does.
 */
bool unit_looks_optimised(struct debug_info *info, struct dwarf_unit *unit)
{
	struct variable_sample sample = { 0 };

	if (!unit->is_sampled) {
		error_free(die_walk(info, unit, sample_variable, &sample));
		unit->is_sampled = true;
		unit->looks_optimised = 8 * sample.in_registers > sample.count;
	}
	return unit->looks_optimised;
}

/* --- Scopes --- */

struct local_search {
	struct debug_info *info;
	uint64_t address;
	struct debug_variable_list *found;

	/*
	 * An optimiser may begin a block's first statement with an instruction from outside the
	 * block. So after the blocks at the address, we take from the others what is alive there.
	 */
	bool in_other_blocks;
};

static bool is_alive(Dwarf_Die *die, uint64_t address)
{
	struct expression place;
	uint64_t unused;

	return variable_storage(die, &unused) == STORAGE_MOVING &&
	       dwarf_getlocation_addr(dwarf_attr(die, DW_AT_location, &place.attribute), address,
				      &place.operations, &place.count, 1) > 0;
}

static struct error *add_variables(const struct local_search *search, Dwarf_Die *scope)
{
	DIE_EACH_CHILD(child, scope) {
		const struct debug_variable *variable;
		int tag = dwarf_tag(&child);

		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
		    !die_text(&child, DW_AT_name) || dwarf_hasattr(&child, DW_AT_declaration) ||
		    (search->in_other_blocks && !is_alive(&child, search->address)))
			continue;
		TRY(variable_read(search->info, &child, &variable));
		vector_push(search->found, variable);
	}
	return NULL;
}

/* What a copy does not mention is still in its origin: statics, and what was optimised out. */
static struct error *add_scope(const struct local_search *search, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die origin = die_follow(scope, DW_AT_abstract_origin);

	DIE_EACH_CHILD(block, scope)
		if (dwarf_tag(&block) == DW_TAG_lexical_block && depth < DEEPEST_NESTING &&
		    (search->in_other_blocks || dwarf_haspc(&block, search->address) == 1))
			TRY(add_scope(search, &block, depth + 1));
	TRY(add_variables(search, scope));
	return origin.addr == scope->addr ? NULL : add_variables(search, &origin);
}

struct error *debug_locals(struct debug_info *info, struct debug_function *function,
			   uint64_t address, struct debug_variable_list *out)
{
	struct local_search search = { info, address, out, false };

	TRY(add_scope(&search, function_die(function), 0));
	search.in_other_blocks = true;
	return add_scope(&search, function_die(function), 0);
}
