/*
 * Finding the location of a parameter, a local or a result.
 *
 * At a function's first instruction there are two sources for it, and neither is always right. The
 * debug information of unoptimised code names the stack slot that the prologue has yet to fill. The
 * calling convention knows nothing of an optimiser that has dropped a parameter. So we go by the
 * convention if the function is sure to be called as it is declared, and else by the debug
 * information, unless that points into the frame.
 */
#include "tracer/probe/source/wanted.h"

#include "base/buffer.h"
#include "base/text.h"
#include "dlang/probe.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/location.h"
#include "symbols/dwarf/variables.h"
#include "symbols/go/functions.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/source/source.h"

enum { WORD = 8 };

/* gcc marks the symbol of a function whose parameters it has changed. */
static bool is_marked_as_clone(const struct symbol *symbol)
{
	static const char *const marks[] = { ".isra", ".constprop", ".part" };

	for (size_t i = 0; symbol && i < COUNT_OF(marks); i++)
		if (strstr(symbol->name, marks[i]))
			return true;
	return false;
}

static bool may_be_clone(struct object *object, const struct debug_function *function)
{
	const struct symbol *symbol = object_symbol_at(object, function->entry);

	return !symbol || is_marked_as_clone(symbol);
}

static bool has_parameter_with(const struct debug_signature *signature, enum storage_class storage)
{
	for (size_t i = 0; i < signature->type.count; i++)
		if (signature->parameters[i]->storage == storage)
			return true;
	return false;
}

/* What a Rust closure captures is passed first, and is not listed as a parameter. */
static bool is_rust_closure(const struct debug_function *function)
{
	return function->language == LANGUAGE_RUST &&
	       (strstr(function->name, "{closure#") || strstr(function->name, "{{closure}}"));
}

/* Not every LLVM marks a function whose parameters it changes, but only its optimiser does that. */
static bool is_called_as_declared(struct object *object, const struct debug_function *function,
				  const struct debug_signature *signature)
{
	if (function->is_reshaped || is_rust_closure(function))
		return false;
	if (function->is_from_gcc)
		return !may_be_clone(object, function);
	if (function->language == LANGUAGE_C_FAMILY && function->is_exported)
		return !has_parameter_with(signature, STORAGE_NONE) &&
		       !has_parameter_with(signature, STORAGE_CONSTANT);
	if (function->language == LANGUAGE_RUST)
		return !function->is_optimised;
	return !function->is_optimised && !has_parameter_with(signature, STORAGE_MOVING) &&
	       !has_parameter_with(signature, STORAGE_CONSTANT);
}

/* LLVM keeps the name of a function that it changes, and DW_CC_nocall is new in its release 15. */
bool location_may_be_reshaped(struct object *object, struct debug_function *function)
{
	const struct debug_signature *signature;

	if (function->is_reshaped)
		return true;
	if (function->is_from_gcc || !function->is_optimised || function->has_own_convention ||
	    function->language != LANGUAGE_C_FAMILY)
		return false;

	AUTO_ERROR struct error *error = debug_function_signature(function, &signature);
	return !error && !signature->type.is_variadic &&
	       !is_called_as_declared(object, function, signature);
}

/* Releases of clang differ about a __float128 within a struct or union of its own size. */
static bool wraps_quadruple_float(const struct native_type *type)
{
	struct native_scalar scalars[4 * WORD];
	size_t count = 0;

	if (native_type_is_record(type) && native_type_size(type) == 2 * WORD)
		native_type_flatten(type, scalars, COUNT_OF(scalars), &count);
	for (size_t i = 0; i < count; i++)
		if (scalars[i].type->kind == NATIVE_FLOAT && strstr(scalars[i].type->name, "128"))
			return true;
	return false;
}

/* Rust promises no convention, but passes a number, or a pair of words, where C does. */
static bool passes_as_in_c(const struct debug_function *function, const struct native_type *type)
{
	struct native_scalar scalars[2];
	size_t count;

	if (function->has_own_convention || (!function->is_from_gcc && wraps_quadruple_float(type)))
		return false;
	if (function->language != LANGUAGE_RUST)
		return function->language == LANGUAGE_C_FAMILY;
	if (!native_type_flatten(type, scalars, COUNT_OF(scalars), &count) ||
	    native_type_resolve(type)->kind == NATIVE_ARRAY)
		return false;
	if (count < 2)
		return count == 0 ||
		       (scalars[0].size == native_type_size(type) && scalars[0].size <= WORD);
	return scalars[0].offset == 0 && scalars[1].offset == WORD && scalars[1].size <= WORD;
}

/* Where gcc moves two words to the stack together, LLVM may move only the one that does not fit. */
static bool may_be_split(const struct debug_function *function, const struct native_type *type)
{
	return !function->is_from_gcc && native_type_size(type) > WORD &&
	       (function->language == LANGUAGE_RUST ||
		native_type_resolve(type)->kind == NATIVE_INTEGER);
}

struct error *location_of_parameter(const struct debug_function *function,
				    const struct native_type *signature, size_t index,
				    struct placement *out)
{
	const struct native_type *result = signature->target;

	TRY(native_type_complete(result));

	/*
	 * Rust too returns a word in a register and a large value through memory. In between, it
	 * varies.
	 */
	struct convention convention = convention_start(result);
	bool is_rust = function->language == LANGUAGE_RUST && !function->has_own_convention;
	convention.lost |= !passes_as_in_c(function, result) &&
			   !(is_rust && location_of_rust_result(result, out)) &&
			   native_type_size(result) > WORD && native_type_size(result) <= 2 * WORD;
	for (size_t i = 0; i <= index; i++) {
		const struct native_type *type = signature->members[i].type;

		TRY(native_type_complete(type));
		if (is_rust && location_of_rust_argument(&convention, type, out))
			continue;
		convention.lost |= !passes_as_in_c(function, type);
		*out = convention_next_argument(&convention, type);
		convention.lost |= out->passing == PASSED_ON_STACK && may_be_split(function, type);
	}
	if (convention.lost)
		out->passing = PASSED_UNKNOWN;
	return NULL;
}

/*
 * gcc does not record an attribute such as ms_abi. It shows all the same, since the debug
 * information then names other registers than the calling convention does.
 */
static struct error *check_convention(struct debug_info *info, struct debug_function *function,
				      const struct debug_signature *signature, bool *agree)
{
	for (size_t i = 0; *agree && function->is_optimised && i < signature->type.count; i++) {
		const struct debug_location *location;
		struct placement placement;
		unsigned number;

		TRY(debug_location_prepare(info, signature->parameters[i], function,
					   function->entry, &location));
		TRY(location_of_parameter(function, &signature->type, i, &placement));
		*agree = placement.passing == PASSED_UNKNOWN ||
			 !debug_location_register(location, &number) ||
			 (placement.part_count > 0 && placement.parts[0].register_number == number);
	}
	return NULL;
}

/* A float passed without a prototype arrives as a double, which the debug information omits. */
static bool is_promoted(const struct debug_function *function, const struct native_type *type)
{
	type = native_type_resolve(type);
	return function->is_old_style && type->kind == NATIVE_FLOAT && type->size < WORD;
}

/*
 * A register that the debug information names has the last word. A fixed place is only room for an
 * argument, unless all arguments come on the stack.
 */
static struct error *location_at_go_entry(struct object *object, struct debug_function *function,
					  const struct debug_variable *parameter, size_t index,
					  struct variable_location *location)
{
	struct placement *placement = &location->placement;
	unsigned number;

	TRY(location_of_go_parameter(object, function, index, placement));
	if (debug_location_register(location->location, &number) && placement->part_count == 1 &&
	    placement->parts[0].register_number != number)
		placement->passing = PASSED_UNKNOWN;
	if (placement->passing != PASSED_UNKNOWN ||
	    (parameter->storage == STORAGE_FIXED &&
	     go_passing_at(object, function->entry) != GO_ON_STACK))
		location->location = NULL;
	return NULL;
}

static struct error *location_at_entry(struct debug_info *info, struct image *image,
				       struct debug_function *function,
				       const struct debug_signature *signature, size_t index,
				       struct variable_location *location)
{
	enum storage_class storage = signature->parameters[index]->storage;
	bool follows_convention = is_called_as_declared(image->object, function, signature);

	if (is_promoted(function, signature->parameters[index]->type)) {
		location->location = NULL;
		return NULL;
	}
	TRY(check_convention(info, function, signature, &follows_convention));
	if (follows_convention)
		TRY(location_of_parameter(function, &signature->type, index, &location->placement));
	if (location->placement.passing != PASSED_UNKNOWN ||
	    (storage == STORAGE_FIXED && debug_location_is_in_frame(location->location) &&
	     !(function->is_optimised && debug_location_is_in_callers_frame(location->location))))
		location->location = NULL;
	return NULL;
}

/* Two source files may each have a `struct node` of their own. One that is only declared fits. */
static bool point_to_different_records(const struct native_type *a, const struct native_type *b)
{
	a = native_type_resolve(a);
	b = native_type_resolve(b);
	if (a->kind != NATIVE_POINTER || b->kind != NATIVE_POINTER ||
	    !native_type_is_record(a->target) || !native_type_is_record(b->target))
		return false;
	error_free(native_type_complete(a->target) ?: native_type_complete(b->target));
	a = native_type_resolve(a->target);
	b = native_type_resolve(b->target);
	return !a->is_opaque && !b->is_opaque && (a->size != b->size || a->count != b->count);
}

/* Functions of one name share a probe, but need not share their types. */
static bool is_same_type(const struct native_type *a, const struct native_type *b)
{
	AUTO_BUFFER struct buffer first = { 0 };
	AUTO_BUFFER struct buffer second = { 0 };

	if (a == b)
		return true;
	native_type_declare(a, "", &first);
	native_type_declare(b, "", &second);
	return text_equal(buffer_text(&first), buffer_text(&second)) &&
	       native_type_size(a) == native_type_size(b) && !point_to_different_records(a, b);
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
static struct error *location_by_prototype(struct source_info *source,
					   const struct wanted_variable *wanted,
					   struct variable_location *out)
{
	const struct debug_signature *signature;
	struct debug_function *declared;

	TRY(source_function(source, wanted->probe, &declared));
	TRY(debug_function_signature(declared, &signature));
	return location_of_parameter(declared, &signature->type, wanted->index, &out->placement);
}

/* The index of the parameter with this name, or the number of parameters if there is none. */
static size_t parameter_index(const struct native_type *signature, const char *name)
{
	size_t index = 0;

	while (index < signature->count && !(signature->members[index].name &&
					     text_equal(signature->members[index].name, name)))
		index++;
	return index;
}

static struct error *location_in_body(struct debug_info *info, const struct wanted_variable *wanted,
				      struct debug_function *body, uint64_t address,
				      struct variable_location *out)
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
	if (variable->name && wanted->name && !text_equal(variable->name, wanted->name))
		return error_create("another %s has %s in the place of %s, so it is not read there",
				    body->name, variable->name, wanted->name);
	if (variable->storage == STORAGE_THREAD) {
		out->per_thread = variable;
		return NULL;
	}
	TRY(debug_location_prepare(info, variable, body, address, &out->location));
	if (body->is_inlined || address != body->entry || index >= signature->type.count)
		return NULL;
	if (body->language == LANGUAGE_GO)
		return location_at_go_entry(wanted->image->object, body, variable, index, out);
	return location_at_entry(info, wanted->image, body, signature, index, out);
}

struct error *location_of_variable(struct source_info *source, const struct wanted_variable *wanted,
				   struct debug_function *body, uint64_t address,
				   struct variable_location *out)
{
	const struct standpoint *standpoint = source_standpoint(source, wanted->probe);
	struct debug_info *info;

	if (!body && standpoint && standpoint->is_only_declared)
		return standpoint->kind == STANDS_AT_ENTRY && wanted->kind == WANTED_PARAMETER &&
				       !is_marked_as_clone(
					       object_symbol_at(wanted->image->object, address))
			       ? location_by_prototype(source, wanted, out)
			       : NULL;
	TRY(source_debug_info(source, wanted->image, &info));
	if (!body)
		TRY(debug_function_at(info, address, &body));
	return body ? location_in_body(info, wanted, body, address, out) : NULL;
}

/*
 * A return probe that a tail call has put off fires in the caller, where there is no telling which
 * of the functions with its name it is from.
 */
static struct error *check_namesakes(struct source_info *source,
				     const struct wanted_variable *wanted)
{
	const struct standpoint *other = source_standpoint(source, wanted->probe);
	const struct debug_signature *signature;
	struct debug_function *function;
	struct debug_info *info;

	TRY(source_debug_info(source, other->image, &info));
	while ((other = other->namesake)) {
		TRY(debug_function_at(info, other->address, &function));
		if (function) {
			TRY(debug_function_signature(function, &signature));
			TRY(native_type_complete(signature->type.target));
		}
		if (!function || !is_same_type(signature->type.target, wanted->type))
			return error_create("the functions called %s differ in their results, "
					    "which are not read",
					    wanted->probe->name.function);
	}
	return NULL;
}

struct error *location_of_result(struct source_info *source, const struct wanted_variable *wanted,
				 struct variable_location *out)
{
	struct debug_function *function = NULL;

	TRY(source_function(source, wanted->probe, &function));
	TRY(native_type_complete(wanted->type));
	if (function->language == LANGUAGE_GO)
		return location_of_go_result(wanted->image->object, function, wanted->index,
					     &out->placement);
	TRY(check_namesakes(source, wanted));
	if (!function->is_reshaped && passes_as_in_c(function, wanted->type))
		out->placement = convention_result(wanted->type);
	else if (function->language == LANGUAGE_RUST && !function->is_optimised &&
		 !function->has_own_convention)
		location_of_rust_result(wanted->type, &out->placement);
	return NULL;
}
