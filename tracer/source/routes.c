/*
 * Finding the way to a parameter, a local or a result.
 *
 * At a function's first instruction there are two witnesses, and neither is always right. The debug
 * information of unoptimised code names the stack slot that the prologue has yet to fill. The
 * calling convention knows nothing of an optimiser that has dropped a parameter. So:
 *
 *	an exported function with all its parameters	the convention
 *	a location that changes with the pc		the debug information
 *	any other, in a function called as declared	the convention
 *	any other, unless it is in the frame		the debug information
 */
#include "tracer/source/wanted.h"

#include "base/buffer.h"
#include "base/text.h"
#include "dlang/probe.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/location.h"
#include "symbols/dwarf/variables.h"
#include "symbols/object.h"
#include "tracer/space/image.h"

/* gcc marks the symbol of a function whose parameters it has changed. */
static bool is_clone(struct object *object, const struct debug_function *function)
{
	static const char *const marks[] = { ".isra", ".constprop", ".part", ".argprom" };
	const struct symbol *symbol = object_symbol_at(object, function->entry);

	for (size_t i = 0; symbol && i < COUNT_OF(marks); i++)
		if (strstr(symbol->name, marks[i]))
			return true;
	return false;
}

/* clang does not, but a parameter that it has dropped has no place. */
static bool keeps_all_parameters(const struct debug_signature *signature)
{
	for (size_t i = 0; i < signature->type.count; i++)
		if (signature->parameters[i]->storage == STORAGE_NONE ||
		    signature->parameters[i]->storage == STORAGE_CONSTANT)
			return false;
	return true;
}

/* Rust promises no convention, but passes a number, or a pair of words, where C does. */
static bool passes_as_in_c(const struct debug_function *function, const struct native_type *type)
{
	struct native_scalar scalars[2];
	size_t count;

	if (function->language != LANGUAGE_RUST)
		return function->language == LANGUAGE_C_FAMILY;
	if (!native_type_flatten(type, scalars, COUNT_OF(scalars), &count) ||
	    native_type_resolve(type)->kind == NATIVE_ARRAY)
		return false;
	if (count < 2)
		return count == 0 ||
		       (scalars[0].size == native_type_size(type) && scalars[0].size <= 8);
	return scalars[0].offset == 0 && scalars[1].offset == 8 && scalars[1].size <= 8;
}

static struct error *place_parameter(const struct debug_function *function,
				     const struct native_type *signature, size_t index,
				     struct placement *out)
{
	TRY(native_type_complete(signature->target));

	/* Rust returns a small value in registers and a large one through memory, as C does. */
	struct convention convention = convention_start(signature->target);
	convention.lost |= !passes_as_in_c(function, signature->target) &&
			   native_type_size(signature->target) > 8 &&
			   native_type_size(signature->target) <= 16;
	for (size_t i = 0; i <= index; i++) {
		const struct native_type *type = signature->members[i].type;

		TRY(native_type_complete(type));
		convention.lost |= !passes_as_in_c(function, type);
		*out = convention_next_argument(&convention, type);

		/* Where C moves a whole pair to the stack, Rust moves the half that does not fit.
		 */
		if (function->language == LANGUAGE_RUST && out->passing == PASSED_ON_STACK &&
		    native_type_size(type) > 8) {
			convention.lost = true;
			out->passing = PASSED_UNKNOWN;
		}
	}
	return NULL;
}

static struct error *route_at_entry(struct image *image, struct debug_function *function,
				    const struct debug_signature *signature, size_t index,
				    struct route *route)
{
	enum storage storage = signature->parameters[index]->storage;
	bool is_whole = keeps_all_parameters(signature);
	bool is_exported = function->is_exported && function->language == LANGUAGE_C_FAMILY;
	bool is_as_declared = !is_clone(image->object, function) && (is_whole || is_exported);

	if (is_as_declared && (storage == STORAGE_FIXED || (is_whole && is_exported)))
		TRY(place_parameter(function, &signature->type, index, &route->placement));
	if (route->placement.passing != PASSED_UNKNOWN ||
	    (storage == STORAGE_FIXED && debug_location_is_in_frame(route->location)))
		route->location = NULL;
	return NULL;
}

/* Functions of one name share a probe, but need not share their types. */
static bool is_same_type(const struct native_type *a, const struct native_type *b)
{
	AUTO_BUFFER struct buffer first = { 0 };
	AUTO_BUFFER struct buffer second = { 0 };

	native_type_declare(a, "", &first);
	native_type_declare(b, "", &second);
	return text_equal(buffer_text(&first), buffer_text(&second)) &&
	       native_type_size(a) == native_type_size(b);
}

static struct error *find_local(struct debug_info *info, struct debug_function *body,
				uint64_t address, const char *name,
				const struct debug_variable **out)
{
	AUTO_VECTOR struct debug_variable_list locals = { 0 };

	TRY(debug_locals(info, body, address, &locals));
	VECTOR_EACH(local, &locals)
		if (!*out && text_equal((*local)->name, name))
			*out = *local;
	return NULL;
}

/* Of an IFUNC, or a function in assembler, all that is known is how its callers declare it. */
static struct error *route_by_prototype(struct source *source, const struct wanted_variable *wanted,
					struct route *out)
{
	const struct debug_signature *signature;
	struct debug_function *declared;

	TRY(source_function(source, wanted->probe, &declared));
	TRY(debug_function_signature(declared, &signature));
	return place_parameter(declared, &signature->type, wanted->index, &out->placement);
}

/* The count if there is none of that name. */
static size_t parameter_index(const struct native_type *signature, const char *name)
{
	size_t index = 0;

	while (index < signature->count && !(signature->members[index].name &&
					     text_equal(signature->members[index].name, name)))
		index++;
	return index;
}

static struct error *route_in_body(struct debug_info *info, const struct wanted_variable *wanted,
				   struct debug_function *body, uint64_t address, struct route *out)
{
	const struct debug_variable *variable = NULL;
	const struct debug_signature *signature;
	bool is_local = wanted->kind == WANTED_LOCAL;

	TRY(debug_function_signature(body, &signature));

	size_t index = is_local ? parameter_index(&signature->type, wanted->name) : wanted->index;
	if (is_local)
		TRY(find_local(info, body, address, wanted->name, &variable));
	else if (index < signature->type.count)
		variable = signature->parameters[index];
	if (!variable)
		return NULL;

	TRY(native_type_complete(variable->type));
	if (!is_same_type(variable->type, wanted->type))
		return error_create("%s has another type in another %s, so it is not read there",
				    variable->name ? variable->name : "a parameter", body->name);
	TRY(debug_location_prepare(info, variable, body, address, &out->location));
	if (body->is_inlined || address != body->entry || index >= signature->type.count)
		return NULL;
	return route_at_entry(wanted->image, body, signature, index, out);
}

struct error *route_to_variable(struct source *source, const struct wanted_variable *wanted,
				struct debug_function *body, uint64_t address, struct route *out)
{
	const struct standpoint *standpoint = source_standpoint(source, wanted->probe);
	struct debug_info *info;

	if (!body && standpoint->is_only_declared)
		return standpoint->kind == STANDS_AT_ENTRY && wanted->kind == WANTED_PARAMETER
			       ? route_by_prototype(source, wanted, out)
			       : NULL;
	TRY(source_debug_info(source, wanted->image, &info));
	if (!body)
		TRY(debug_function_at(info, address, &body));
	return body ? route_in_body(info, wanted, body, address, out) : NULL;
}

struct error *route_to_result(struct debug_function *function, struct route *out)
{
	const struct debug_signature *signature;

	TRY(debug_function_signature(function, &signature));
	TRY(native_type_complete(signature->type.target));
	if (passes_as_in_c(function, signature->type.target))
		out->placement = convention_result(signature->type.target);
	return NULL;
}
