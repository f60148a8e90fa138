/*
 * D has no qualifiers and no references, so those are dropped. What it cannot compute with, such as
 * a 128-bit integer, becomes an array that can still be copied and shown.
 */
#include "dlang/compile/import.h"

#include <inttypes.h>
#include <string.h>

#include "dlang/compile/limits.h"

static const struct type *renamed(struct arena *arena, const struct type *type, const char *name)
{
	struct type *copy = type_copy(arena, type);

	copy->name = arena_strdup(arena, name);
	return copy;
}

static bool fits_register(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static const struct type *import_number(struct arena *arena, const struct native_type *native)
{
	static const struct type *const floats[] = { &type_float, &type_double, &type_long_double };
	const struct type *type = type_array_of(arena, &type_unsigned_char, native->size);

	if (native->kind == NATIVE_FLOAT) {
		for (size_t i = 0; i < COUNT_OF(floats) && !strstr(native->name, "128"); i++)
			if (floats[i]->size == native->size)
				type = floats[i];
	} else if (native->is_boolean && native->size == 1) {
		type = &type_bool;
	} else if (fits_register(native->size)) {
		type = type_integer(native->size, native->is_signed);
	} else if (native->size == type_int128.size) {
		type = &type_int128;
	}
	return renamed(arena, type, native->name ? native->name : "enum");
}

static const struct type *import_enum(struct arena *arena, const struct native_type *native)
{
	struct type *type = type_create_tagged(arena, TYPE_ENUM, native->name);
	struct enumerator *enumerators = arena_alloc(arena, native->count * sizeof *enumerators);

	for (size_t i = 0; i < native->count; i++)
		enumerators[i] = (struct enumerator){ native->enumerators[i].name,
						      native->enumerators[i].value };
	*type->body = (struct type_body){ .is_complete = true,
					  .size = native->size,
					  .alignment = native->size,
					  .is_signed = native->is_signed,
					  .count = native->count,
					  .enumerators = enumerators,
					  .native_name = native->name };
	return type;
}

static const struct type *import_record(struct arena *arena, const struct native_type *native)
{
	enum type_kind kind = native->kind == NATIVE_UNION ? TYPE_UNION : TYPE_STRUCT;
	struct type *type = type_create_tagged(arena, kind, native->name);

	type->body->native = native;
	type->body->native_name = native->name;
	return native->is_complex ? renamed(arena, type, native->name) : type;
}

static struct error *import_array(struct program *program, const struct native_type *native,
				  const struct type *element, const struct type **out)
{
	TRY(import_members(program, element));

	/* An array too long for D to check its indices is one of unknown length. */
	bool is_huge =
		native_type_size(native) > TYPE_SIZE_LIMIT || native->count > TYPE_SIZE_LIMIT;
	struct type *array = type_copy(&program->arena, type_array_of(&program->arena, element,
								      is_huge ? 0 : native->count));

	array->holds_string = element->name && strcmp(element->name, "char") == 0;
	*out = array;
	return NULL;
}

static const struct type *import_pointer(struct arena *arena, const struct native_type *native,
					 const struct type *target)
{
	struct type *pointer = type_copy(arena, type_pointer_to(arena, target));

	pointer->native = native;
	return pointer;
}

static struct error *import_derived(struct program *program, const struct native_type *native,
				    const struct type **out)
{
	struct arena *arena = &program->arena;

	TRY(import_type(program, native->target, out));
	if (native->kind == NATIVE_ARRAY)
		return import_array(program, native, *out, out);
	if (native->kind == NATIVE_POINTER)
		*out = import_pointer(arena, native, *out);
	else if (native->kind == NATIVE_FUNCTION)
		*out = type_derive(arena, TYPE_FUNCTION, *out);
	else if (native->kind == NATIVE_TYPEDEF)
		*out = renamed(arena, *out, native->name);

	if (native->kind == NATIVE_TYPEDEF && (*out)->body && !(*out)->body->native_name)
		(*out)->body->native_name = native->name;
	return NULL;
}

struct error *import_type(struct program *program, const struct native_type *native,
			  const struct type **out)
{
	*out = map_get(&program->imported_types, (uintptr_t)native);
	if (*out)
		return NULL;

	if (native->target)
		TRY(import_derived(program, native, out));
	else if (native->kind == NATIVE_VOID)
		*out = &type_void;
	else if (native_type_is_record(native))
		*out = import_record(&program->arena, native);
	else if (native->kind == NATIVE_ENUM && fits_register(native->size))
		*out = import_enum(&program->arena, native);
	else
		*out = import_number(&program->arena, native);
	map_put(&program->imported_types, (uintptr_t)native, (void *)*out);
	return NULL;
}

static struct error *import_member(struct program *program, const struct native_member *native,
				   struct member *out)
{
	*out = (struct member){ native->name, NULL, native->bit_offset, native->bit_size };
	TRY(import_type(program, native->type, &out->type));
	TRY(import_members(program, out->type));
	if (!type_is_integer(out->type) || out->bit_width > 8 * type_size(out->type))
		out->bit_width = 0;
	return NULL;
}

struct error *import_members(struct program *program, const struct type *type)
{
	struct type_body *body = type->body;
	const struct native_type *native = body ? body->native : NULL;

	if (!native || body->is_complete)
		return NULL;
	TRY(native_type_complete(native));
	if (native->is_opaque)
		return NULL;
	if (native->size > TYPE_SIZE_LIMIT)
		return error_create("%s has %" PRIu64 " bytes, and the limit is %d", type->name,
				    native->size, TYPE_SIZE_LIMIT);

	struct member *members = arena_alloc(&program->arena, native->count * sizeof *members);
	for (size_t i = 0; i < native->count; i++)
		TRY(import_member(program, &native->members[i], &members[i]));
	body->members = members;
	body->count = native->count;
	body->size = native->size;
	body->alignment = native_type_alignment(native);
	body->is_complete = true;
	return NULL;
}
