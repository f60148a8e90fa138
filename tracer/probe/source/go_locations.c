/*
 * Where the parameters and results of a Go function are.
 *
 * The debug information of optimised Go has no location for a result, nor for a parameter that is
 * not used, so we go by the calling convention. That needs every parameter, but the dictionary of a
 * generic function is not listed, and in older releases neither is a parameter without a name.
 * The table of functions has the room that they all take, and that shows when one is missing.
 */
#include "tracer/probe/source/wanted.h"

#include <string.h>

#include "arch/go.h"
#include "symbols/dwarf/functions.h"
#include "symbols/go/functions.h"

enum { WORD = 8, FIRST_WITH_RECEIVER_BEFORE_DICTIONARY = 20 };

#define NO_DICTIONARY SIZE_MAX

struct go_call {
	const struct debug_signature *signature;
	bool uses_registers;
	size_t wanted; /* the results are counted after the parameters */
	struct placement placement;
	bool is_whole; /* the signature accounts for all that is passed */
};

static void place_one(struct go_call *call, struct go_convention *convention,
		      const struct native_member *value, size_t index)
{
	struct placement placement = go_convention_next(convention, value->type);

	if (index == call->wanted)
		call->placement = placement;
}

/* Places all values, with a dictionary before one parameter, and gives the room that they take. */
static uint64_t place_all(struct go_call *call, size_t dictionary)
{
	static const struct native_type pointer = { NATIVE_INTEGER, "uintptr", .size = WORD };
	const struct native_type *type = &call->signature->type;
	struct go_convention convention = { .uses_registers = call->uses_registers };

	for (size_t i = 0; i <= type->count; i++) {
		if (i == dictionary)
			go_convention_next(&convention, &pointer);
		if (i < type->count)
			place_one(call, &convention, &type->members[i], i);
	}

	uint64_t spill_bytes = convention.spill_bytes;
	go_convention_turn(&convention);
	for (size_t i = 0; i < call->signature->result_count; i++)
		place_one(call, &convention, &call->signature->results[i], type->count + i);
	return align_up(convention.stack_bytes, WORD) + align_up(spill_bytes, WORD);
}

/* A generic function is written pkg.f[...], and a method pkg.(*T[...]).f or pkg.T[...].f. */
static size_t dictionary_index(const struct go_function *function)
{
	const char *bracket = strrchr(function->name, ']');

	if (!bracket)
		return NO_DICTIONARY;
	return bracket[1] && go_release(function->table) >= FIRST_WITH_RECEIVER_BEFORE_DICTIONARY;
}

static struct error *place(struct object *object, struct debug_function *function,
			   struct go_call *call)
{
	const struct debug_signature *signature = call->signature;
	struct go_function listed;

	if (!go_function_at(object_go_table(object), function->entry, &listed))
		return NULL;
	for (size_t i = 0; i < signature->type.count; i++)
		TRY(native_type_complete(signature->type.members[i].type));
	for (size_t i = 0; i < signature->result_count; i++)
		TRY(native_type_complete(signature->results[i].type));

	uint64_t size = align_up(listed.arguments_size, WORD);
	call->uses_registers = go_passing_at(object, function->entry) == GO_IN_REGISTERS;
	call->is_whole = place_all(call, NO_DICTIONARY) == size ||
			 place_all(call, dictionary_index(&listed)) == size;
	return NULL;
}

struct error *location_of_go_parameter(struct object *object, struct debug_function *function,
				       size_t index, struct placement *out)
{
	struct go_call call = { .wanted = index };

	TRY(debug_function_signature(function, &call.signature));
	TRY(place(object, function, &call));
	*out = call.is_whole ? call.placement : (struct placement){ .passing = PASSED_UNKNOWN };
	return NULL;
}

/* Which registers a result takes does not depend on the parameters. */
struct error *location_of_go_result(struct object *object, struct debug_function *function,
				    size_t index, struct placement *out)
{
	struct go_call call = { 0 };

	TRY(debug_function_signature(function, &call.signature));
	call.wanted = call.signature->type.count + index;
	TRY(place(object, function, &call));
	*out = call.is_whole || call.placement.passing == PASSED_IN_REGISTERS
		       ? call.placement
		       : (struct placement){ .passing = PASSED_UNKNOWN };
	return NULL;
}
