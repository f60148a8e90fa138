/* The size, layout and spelling of a traced program's types. */
#include "base/native_type.h"

#include "base/buffer.h"

const struct native_type *native_type_resolve(const struct native_type *type)
{
	while (type->kind == NATIVE_TYPEDEF || type->kind == NATIVE_QUALIFIED)
		type = type->target;
	return type;
}

struct error *native_type_complete(const struct native_type *type)
{
	type = native_type_resolve(type);
	if (type->kind == NATIVE_ARRAY)
		return native_type_complete(type->target);
	return type->read_members ? type->read_members(type) : NULL;
}

const struct native_contents *native_type_contents(const struct native_type *type)
{
	type = native_type_resolve(type);
	return type->find_contents ? type->find_contents(type) : NULL;
}

bool native_type_is_record(const struct native_type *type)
{
	type = native_type_resolve(type);
	return type->kind == NATIVE_STRUCT || type->kind == NATIVE_UNION;
}

uint64_t native_type_size(const struct native_type *type)
{
	uint64_t size;

	type = native_type_resolve(type);
	if (type->kind != NATIVE_ARRAY)
		return type->size;
	if (__builtin_mul_overflow(type->count, native_type_size(type->target), &size))
		return UINT64_MAX;
	return size;
}

uint64_t native_type_alignment(const struct native_type *type)
{
	type = native_type_resolve(type);
	if (type->alignment)
		return type->alignment;
	if (type->kind == NATIVE_ARRAY && !type->is_vector)
		return native_type_alignment(type->target);

	uint64_t size = native_type_size(type);
	return size ? size & -size : 1;
}

/* --- Flattening --- */

struct flattening {
	struct native_scalar *scalars;
	size_t count, limit;
	size_t steps_left; /* empty members take no room, so the limit alone is no bound */
};

static bool flatten(struct flattening *flat, const struct native_type *type, uint64_t offset);

static bool add_scalar(struct flattening *flat, struct native_scalar scalar)
{
	if (flat->count == flat->limit)
		return false;
	flat->scalars[flat->count++] = scalar;
	return true;
}

static bool flatten_member(struct flattening *flat, const struct native_member *member,
			   uint64_t offset)
{
	offset += member->bit_offset / 8;
	if (!member->bit_size)
		return flatten(flat, member->type, offset);

	uint64_t size = (member->bit_offset % 8 + member->bit_size + 7) / 8;
	return add_scalar(flat, (struct native_scalar){ native_type_resolve(member->type), offset,
							size, true });
}

static bool flatten(struct flattening *flat, const struct native_type *type, uint64_t offset)
{
	type = native_type_resolve(type);
	if (flat->steps_left-- == 0 || type->is_opaque)
		return false;

	bool is_array = type->kind == NATIVE_ARRAY && !type->is_vector;
	if (!is_array && !native_type_is_record(type))
		return add_scalar(flat, (struct native_scalar){ type, offset,
								native_type_size(type), false });

	for (size_t i = 0; i < type->count; i++)
		if (is_array ? !flatten(flat, type->target,
					offset + i * native_type_size(type->target))
			     : !flatten_member(flat, &type->members[i], offset))
			return false;
	return true;
}

bool native_type_flatten(const struct native_type *type, struct native_scalar *scalars,
			 size_t limit, size_t *count)
{
	struct flattening flat = { .scalars = scalars, .limit = limit, .steps_left = 16 * limit };
	bool whole = flatten(&flat, type, 0);

	*count = flat.count;
	return whole;
}

/* --- Spelling. A C declarator grows outward from the name, one derivation at a time. --- */

enum { LONGEST_DECLARATION = 4096 };

static const char *keyword(const struct native_type *type)
{
	if (type->is_complex)
		return "";
	if (type->kind == NATIVE_STRUCT)
		return "struct ";
	if (type->kind == NATIVE_UNION)
		return "union ";
	return type->kind == NATIVE_ENUM ? "enum " : "";
}

static void append_parameters(const struct native_type *function, struct buffer *out)
{
	buffer_append_char(out, '(');
	for (size_t i = 0; i < function->count && out->length < LONGEST_DECLARATION; i++) {
		const struct native_member *parameter = &function->members[i];

		buffer_append_text(out, i ? ", " : "");
		native_type_declare(parameter->type, parameter->name ? parameter->name : "", out);
	}
	if (function->is_variadic)
		buffer_append_text(out, function->count ? ", ..." : "...");
	else if (function->count == 0)
		buffer_append_text(out, "void");
	buffer_append_char(out, ')');
}

/* False if the type is not derived from another in the declarator. */
static bool derive(const struct native_type *type, const char *inner, struct buffer *outer)
{
	if (type->kind == NATIVE_POINTER && !type->name) {
		enum native_kind kind = type->target->kind;
		bool binds_tighter = kind == NATIVE_ARRAY || kind == NATIVE_FUNCTION;

		buffer_printf(outer, binds_tighter ? "(%c%s)" : "%c%s",
			      type->is_reference ? '&' : '*', inner);
	} else if (type->kind == NATIVE_QUALIFIED && type->target->kind == NATIVE_POINTER) {
		buffer_printf(outer, "%s%s%s", type->name, *inner ? " " : "", inner);
	} else if (type->kind == NATIVE_ARRAY) {
		buffer_printf(outer, type->count ? "%s[%zu]" : "%s[]", inner, type->count);
	} else if (type->kind == NATIVE_FUNCTION) {
		buffer_append_text(outer, inner);
		append_parameters(type, outer);
	}
	return outer->length > 0;
}

void native_type_declare(const struct native_type *type, const char *name, struct buffer *out)
{
	AUTO_BUFFER struct buffer declarator = { 0 };

	if (derive(type, name, &declarator)) {
		native_type_declare(type->target, buffer_text(&declarator), out);
	} else if (type->kind == NATIVE_QUALIFIED) {
		buffer_printf(out, "%s ", type->name);
		native_type_declare(type->target, name, out);
	} else {
		buffer_printf(out, "%s%s%s%s", keyword(type), type->name ? type->name : "{...}",
			      *name ? " " : "", name);
	}
}
