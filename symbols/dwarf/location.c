/*
 * Locations.
 *
 * An optimised variable has a list of expressions, each for a range of addresses. An expression may
 * give the value in pieces, one in a register, one in memory and one lost. It may count from the
 * function's frame base, which may count from the canonical frame address, which the unwind tables
 * give. All three expressions are picked out beforehand, so that a stop only has to run them.
 */
#include "symbols/dwarf/location.h"

#include <string.h>

#include "symbols/dwarf/expression.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/reader.h"
#include "symbols/dwarf/variables.h"
#include "symbols/object_elf.h"

enum { MOST_SCALARS = 128 };

struct debug_location {
	const struct native_type *type;
	uint64_t size;
	struct spot constant; /* nowhere, unless the compiler knew the value */
	struct expression place, frame_base, frame_address;
	bool at_entry;
};

/*
 * Several statements can begin at one address. gcc then lists a range of no length for the state
 * before each of them, and the first state is the one that a function was called with.
 */
static void pick_expression(struct expression *expression, uint64_t address, bool earliest)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_getlocations(&expression->attribute, next, &base, &start, &end,
					  &expression->operations, &expression->count)) > 0)
		if (start <= address && (address < end || (earliest && address == start)))
			return;

	/* That stops at any operation that libdw does not know. This reads only the one entry. */
	if (next == 0 ||
	    dwarf_getlocation_addr(&expression->attribute, address, &expression->operations,
				   &expression->count, 1) <= 0)
		expression->count = 0;
}

static void read_frame_address(struct debug_info *info, uint64_t address, struct expression *out)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *operations;
	size_t count;

	if (!info->frames)
		info->frames = dwarf_getcfi_elf(object_elf(info->object));
	if ((dwarf_cfi_addrframe(info->frames, address, &frame) != 0 &&
	     dwarf_cfi_addrframe(dwarf_getcfi(info->dwarf), address, &frame) != 0) ||
	    dwarf_frame_cfa(frame, &operations, &count) != 0)
		return;
	out->operations = arena_copy(&info->arena, operations, count * sizeof *operations);
	out->count = count;
}

/* An inlined copy lives in the frame of the function that holds it. */
static struct error *read_frame(struct debug_info *info, uint64_t address,
				struct debug_location *location)
{
	struct debug_function *holder;

	TRY(debug_function_at(info, address, &holder));
	if (!holder)
		return NULL;
	location->at_entry = holder->entry == address;
	if (dwarf_attr(function_die(holder), DW_AT_frame_base, &location->frame_base.attribute))
		pick_expression(&location->frame_base, address, false);
	read_frame_address(info, address, &location->frame_address);
	location->frame_address.attribute = location->place.attribute;
	return NULL;
}

static struct spot read_constant(Dwarf_Die *die, const struct native_type *type)
{
	struct spot spot = { .kind = SPOT_NOWHERE };
	Dwarf_Attribute value;

	dwarf_attr_integrate(die, DW_AT_const_value, &value);
	if (dwarf_formblock(&value, &spot.bytes) == 0)
		spot.kind = SPOT_BYTES;
	else if (constant_read(&value, native_type_resolve(type), (int64_t *)&spot.number))
		spot.kind = SPOT_NUMBER;
	return spot;
}

struct error *debug_location_prepare(struct debug_info *info, const struct debug_variable *variable,
				     struct debug_function *function, uint64_t address,
				     const struct debug_location **out)
{
	struct debug_location *location = ARENA_NEW(&info->arena, struct debug_location);
	Dwarf_Die die = variable_die(variable);

	TRY(native_type_complete(variable->type));
	location->type = variable->type;
	location->size = native_type_size(variable->type);
	*out = location;
	if (variable->storage == STORAGE_CONSTANT)
		location->constant = read_constant(&die, variable->type);
	if (variable->storage == STORAGE_CONSTANT || variable->storage == STORAGE_NONE)
		return NULL;

	dwarf_attr_integrate(&die, DW_AT_location, &location->place.attribute);

	/* An expression that libdw cannot read leaves the variable optimised out. */
	pick_expression(&location->place, address, function && function->entry == address);
	return function ? read_frame(info, address, location) : NULL;
}

/* In a frame that has been realigned, places count from some register and not from its base. */
bool debug_location_is_in_frame(const struct debug_location *location)
{
	for (size_t i = 0; i < location->place.count; i++) {
		unsigned atom = location->place.operations[i].atom;

		if (atom == DW_OP_fbreg || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31))
			return true;
	}
	return false;
}

bool debug_location_is_in_callers_frame(const struct debug_location *location)
{
	const struct expression *base = &location->frame_base, *place = &location->place;

	return base->count == 1 && base->operations->atom == DW_OP_call_frame_cfa &&
	       place->count == 1 && place->operations->atom == DW_OP_fbreg &&
	       (int64_t)place->operations->number >= 0;
}

bool debug_location_register(const struct debug_location *location, unsigned *number)
{
	return location->place.count == 1 &&
	       expression_names_register(location->place.operations, number);
}

/* Adds to *offset. As a frame's base, a register's name stands for what it holds. */
static bool add_offset(const struct debug_location *location, const struct expression *expression,
		       unsigned *number, uint64_t *offset)
{
	const Dwarf_Op *only = expression->operations;

	if (expression->count != 1)
		return false;
	if (only->atom == DW_OP_fbreg && expression == &location->place) {
		*offset += only->number;
		return add_offset(location, &location->frame_base, number, offset);
	}
	if (only->atom == DW_OP_call_frame_cfa && expression != &location->frame_address)
		return add_offset(location, &location->frame_address, number, offset);
	if (only->atom >= DW_OP_breg0 && only->atom <= DW_OP_breg31) {
		*number = only->atom - DW_OP_breg0;
		*offset += only->number;
		return true;
	}
	if (only->atom == DW_OP_bregx) {
		*number = only->number;
		*offset += only->number2;
		return true;
	}
	return expression == &location->frame_base && expression_names_register(only, number);
}

bool debug_location_offset(const struct debug_location *location, unsigned *number,
			   uint64_t *offset)
{
	*offset = 0;
	return add_offset(location, &location->place, number, offset);
}

/* --- Calls. An optimiser notes how the arguments could be worked out again after the call. --- */

static bool is_call_returning_to(Dwarf_Die *die, uint64_t address)
{
	int tag = dwarf_tag(die);
	Dwarf_Attribute attribute;
	Dwarf_Addr resumes;

	return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
	       dwarf_formaddr(
		       dwarf_attr(die,
				  tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc,
				  &attribute),
		       &resumes) == 0 &&
	       resumes == address;
}

static bool find_call(Dwarf_Die *scope, uint64_t return_address, unsigned depth, Dwarf_Die *out)
{
	DIE_EACH_CHILD(child, scope) {
		*out = child;
		if (is_call_returning_to(&child, return_address) ||
		    (depth < DEEPEST_NESTING && find_call(&child, return_address, depth + 1, out)))
			return true;
	}
	return false;
}

static bool find_argument(Dwarf_Die *call, unsigned register_number, struct expression *value)
{
	DIE_EACH_CHILD(argument, call) {
		struct expression place;
		unsigned number;

		if (dwarf_attr(&argument, DW_AT_location, &place.attribute) &&
		    expression_register(&place, &number) && number == register_number)
			return (dwarf_attr(&argument, DW_AT_call_value, &value->attribute) ||
				dwarf_attr(&argument, DW_AT_GNU_call_site_value,
					   &value->attribute)) &&
			       dwarf_getlocation(&value->attribute, &value->operations,
						 &value->count) == 0;
	}
	return false;
}

static struct error *read_passed_value(struct debug_info *info, uint64_t return_address,
				       unsigned register_number, struct passed_value *out)
{
	struct debug_location *location = ARENA_NEW(&info->arena, struct debug_location);
	struct debug_function *caller;
	Dwarf_Die call, callee;

	TRY(debug_function_at(info, return_address - 1, &caller));
	if (!caller || !find_call(function_die(caller), return_address, 0, &call) ||
	    !find_argument(&call, register_number, &location->place) ||
	    !(die_reference(&call, DW_AT_call_origin, &callee) ||
	      die_reference(&call, DW_AT_abstract_origin, &callee)))
		return NULL;
	TRY(read_frame(info, return_address - 1, location));
	*out = (struct passed_value){ function_read(info, &callee), location };
	return NULL;
}

const struct passed_value *debug_passed_value(struct debug_info *info, uint64_t return_address,
					      unsigned register_number)
{
	uint64_t key = return_address << 8 | (uint8_t)register_number;
	struct passed_value *passed = map_get(&info->passed_values, key);

	if (!passed) {
		passed = ARENA_NEW(&info->arena, struct passed_value);
		error_free(read_passed_value(info, return_address, register_number, passed));
		map_put(&info->passed_values, key, passed);
	}
	return passed;
}

/* --- At a stop --- */

static struct expression_setting setting_of(const struct debug_location *location,
					    const struct machine_view *machine)
{
	return (struct expression_setting){ machine, &location->frame_base,
					    &location->frame_address, location->at_entry, NULL };
}

/* Here what an expression leaves on the stack is the value, and not its address. */
bool passed_value_find(const struct passed_value *passed, const struct machine_view *caller,
		       uint64_t *value)
{
	struct expression_setting setting = setting_of(passed->location, caller);
	struct spot spot = expression_evaluate(&passed->location->place, &setting);

	*value = spot.number;
	return spot.kind == SPOT_MEMORY || spot.kind == SPOT_NUMBER;
}

/* False unless the spot holds the value itself, and all of it. */
static bool copy_known_value(struct spot spot, void *into, uint64_t size)
{
	Dwarf_Block source = spot.kind == SPOT_NUMBER
				     ? (Dwarf_Block){ sizeof spot.number, (uint8_t *)&spot.number }
				     : spot.bytes;

	if ((spot.kind != SPOT_NUMBER && spot.kind != SPOT_BYTES) || size > source.length)
		return false;
	memcpy(into, source.data, size);
	return true;
}

static enum whereabouts copy_spot(struct spot spot, const struct machine_view *machine,
				  uint8_t *into, uint64_t size, uint64_t *address)
{
	uint8_t bytes[WIDEST_REGISTER] = { 0 };

	*address = spot.number;
	if (spot.kind == SPOT_FAULT)
		return VALUE_UNREADABLE;
	if (spot.kind == SPOT_MEMORY)
		return machine->read_memory(machine->context, spot.number, into, size)
			       ? VALUE_COPIED
			       : VALUE_UNREADABLE;
	if (spot.kind == SPOT_REGISTER &&
	    machine->read_register(machine->context, spot.number, bytes))
		spot = (struct spot){ SPOT_BYTES, .bytes = { sizeof bytes, bytes } };
	return copy_known_value(spot, into, size) ? VALUE_COPIED : VALUE_OPTIMISED_OUT;
}

bool debug_location_constant(const struct debug_location *location, void *buffer)
{
	return copy_known_value(location->constant, buffer, location->size);
}

/* Compilers describe padding as they do a lost piece. */
static bool is_padding(const struct native_type *type, uint64_t start, uint64_t end)
{
	struct native_scalar scalars[MOST_SCALARS];
	size_t count;

	if (start >= end)
		return true;
	if (!native_type_flatten(type, scalars, MOST_SCALARS, &count))
		return false;
	for (size_t i = 0; i < count; i++)
		if (scalars[i].offset < end && start < scalars[i].offset + scalars[i].size)
			return false;
	return true;
}

static enum whereabouts join_pieces(const struct debug_location *location,
				    const struct expression_setting *setting, uint8_t *buffer,
				    uint64_t *address)
{
	const struct expression *whole = &location->place;
	struct expression piece = *whole;
	uint64_t offset = 0;

	memset(buffer, 0, location->size);
	for (Dwarf_Op *end = whole->operations; end < whole->operations + whole->count; end++) {
		if (end->atom == DW_OP_bit_piece)
			return VALUE_OPTIMISED_OUT;
		if (end->atom != DW_OP_piece)
			continue;

		uint64_t size = LESSER(end->number, location->size - offset);
		piece.count = end - piece.operations;
		enum whereabouts found =
			copy_spot(expression_evaluate(&piece, setting), setting->machine,
				  buffer + offset, size, address);
		if (found != VALUE_COPIED && !is_padding(location->type, offset, offset + size))
			return found;
		piece.operations = end + 1;
		offset += size;
	}
	return is_padding(location->type, offset, location->size) ? VALUE_COPIED
								  : VALUE_OPTIMISED_OUT;
}

static bool is_in_pieces(const struct expression *place)
{
	unsigned last = place->count ? place->operations[place->count - 1].atom : DW_OP_nop;

	return last == DW_OP_piece || last == DW_OP_bit_piece;
}

enum whereabouts debug_location_find(const struct debug_location *location,
				     const struct machine_view *machine, void *buffer,
				     uint64_t *address)
{
	struct expression_setting setting = setting_of(location, machine);
	struct spot spot = location->constant;

	if (is_in_pieces(&location->place))
		return buffer ? join_pieces(location, &setting, buffer, address)
			      : VALUE_OPTIMISED_OUT;
	if (location->place.count > 0)
		spot = expression_evaluate(&location->place, &setting);

	*address = spot.number;
	if (spot.kind == SPOT_MEMORY)
		return VALUE_IN_MEMORY;
	return buffer ? copy_spot(spot, machine, buffer, location->size, address)
		      : VALUE_OPTIMISED_OUT;
}
