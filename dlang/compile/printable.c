/* Each type is described once, however many others hold it. Pointers are not followed. */
#include "dlang/compile/printable.h"

#include "base/text.h"
#include "dlang/compile/import.h"

static const struct printable_enumerator truths[] = { { "false", 0 }, { "true", 1 } };

/* Rust's char has four bytes. */
static bool is_character(const struct type *type)
{
	return type->size == 1 ? text_ends_with(type->name, "char")
			       : type->name && text_equal(type->name, "char");
}

static bool points_to_text(const struct type *type)
{
	return type->kind == TYPE_POINTER && type_is_text(type) &&
	       text_equal(type->target->name, "char");
}

const struct native_contents *printable_contents(const struct type *type)
{
	const struct native_type *native = type->body ? type->body->native : type->native;

	return native ? native_type_contents(native) : NULL;
}

const struct native_contents *printable_contents_behind(const struct type *type)
{
	while (!printable_contents(type) && type->kind == TYPE_POINTER)
		type = type->target;
	return printable_contents(type);
}

static enum printable_kind kind_of(const struct type *type)
{
	switch (type->kind) {
	case TYPE_ENUM:
		return PRINTABLE_ENUM;
	case TYPE_FLOAT:
		return PRINTABLE_FLOAT;
	case TYPE_POINTER:
		return PRINTABLE_POINTER;
	case TYPE_ARRAY:
		return type->holds_string ? PRINTABLE_STRING : PRINTABLE_ARRAY;
	case TYPE_STRUCT:
	case TYPE_UNION:
		return PRINTABLE_STRUCT;
	case TYPE_STRING:
		return PRINTABLE_STRING;
	default:
		return is_character(type) ? PRINTABLE_CHARACTER : PRINTABLE_INTEGER;
	}
}

static void describe_members(struct program *program, const struct type_body *body,
			     struct printable *out)
{
	struct printable_member *members =
		arena_alloc(&program->arena, body->count * sizeof *members);

	for (size_t i = 0; i < body->count; i++) {
		const struct member *member = &body->members[i];

		members[i] = (struct printable_member){ member->name,
							printable_of(program, member->type),
							member->bit_offset, member->bit_width };
		out->leads_to_contents |= members[i].type->leads_to_contents && !out->is_union;
	}
	out->members = members;
	out->count = body->count;
}

static void describe_enumerators(struct arena *arena, const struct type_body *body,
				 struct printable *out)
{
	struct printable_enumerator *enumerators =
		arena_alloc(arena, body->count * sizeof *enumerators);

	for (size_t i = 0; i < body->count; i++)
		enumerators[i] = (struct printable_enumerator){ body->enumerators[i].name,
								body->enumerators[i].value };
	out->enumerators = enumerators;
	out->count = body->count;
}

const struct printable *printable_of(struct program *program, const struct type *type)
{
	struct printable *printable = map_get(&program->printables, (uintptr_t)type);

	if (printable)
		return printable;
	printable = ARENA_NEW(&program->arena, struct printable);
	*printable = (struct printable){ kind_of(type),
					 type_name(&program->arena, type),
					 type_size(type),
					 .is_signed = type_is_signed(type),
					 .is_union = type->kind == TYPE_UNION,
					 .points_to_text = points_to_text(type),
					 .contents = printable_contents(type),
					 .pointer = type->native,
					 .leads_to_contents = printable_contents_behind(type) };
	if (type->is_boolean) {
		printable->kind = PRINTABLE_ENUM;
		printable->enumerators = truths;
		printable->count = COUNT_OF(truths);
	} else if (type->kind == TYPE_ARRAY) {
		printable->element = printable_of(program, type->target);
		printable->count = type->length;
		printable->leads_to_contents = printable->element->leads_to_contents;
	} else if (type->kind == TYPE_ENUM) {
		describe_enumerators(&program->arena, type->body, printable);
	} else if (type_is_record(type)) {
		describe_members(program, type->body, printable);
	}
	map_put(&program->printables, (uintptr_t)type, printable);
	return printable;
}

const struct printable *printable_of_native(struct program *program,
					    const struct native_type *native)
{
	const struct type *type = NULL;
	AUTO_ERROR struct error *error =
		import_type(program, native, &type) ?: import_members(program, type);

	return error || (type->body && !type->body->is_complete) ? NULL
								 : printable_of(program, type);
}

/* A union's pointer may be something else just now, so unions are passed over. */
static uint64_t text_words_at(const struct type *type, uint64_t offset)
{
	enum { REACH = 64 * sizeof(void *) };
	uint64_t words = 0;

	if (offset >= REACH || type_size(type) < sizeof(void *))
		return 0;
	if (type->kind == TYPE_POINTER)
		return points_to_text(type) && offset % sizeof(void *) == 0
			       ? UINT64_C(1) << offset / sizeof(void *)
			       : 0;
	for (uint64_t at = 0; type->kind == TYPE_ARRAY && at < LESSER(type->size, REACH);
	     at += type_size(type->target))
		words |= text_words_at(type->target, offset + at);
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->body->count; i++) {
		const struct member *member = &type->body->members[i];

		words |= text_words_at(member->type, offset + member->bit_offset / 8);
	}
	return words;
}

uint64_t printable_text_words(const struct type *type)
{
	uint64_t whole_words = type_size(type) / sizeof(void *);

	return text_words_at(type, 0) &
	       (whole_words < 64 ? (UINT64_C(1) << whole_words) - 1 : UINT64_MAX);
}
