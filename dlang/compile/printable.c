/* Each type is described once, however many others hold it. Pointers are not followed. */
#include "dlang/compile/printable.h"

#include "base/text.h"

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
		return PRINTABLE_ARRAY;
	case TYPE_STRUCT:
	case TYPE_UNION:
		return PRINTABLE_STRUCT;
	case TYPE_STRING:
		return PRINTABLE_STRING;
	default:
		return text_ends_with(type->name, "char") && type->size == 1 ? PRINTABLE_CHARACTER
									     : PRINTABLE_INTEGER;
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
	*printable = (struct printable){ kind_of(type), type_name(&program->arena, type),
					 type_size(type), .is_signed = type_is_signed(type) };
	if (type->kind == TYPE_ARRAY) {
		printable->element = printable_of(program, type->target);
		printable->count = type->length;
	} else if (type->kind == TYPE_ENUM) {
		describe_enumerators(&program->arena, type->body, printable);
	} else if (type_is_record(type)) {
		describe_members(program, type->body, printable);
	}
	map_put(&program->printables, (uintptr_t)type, printable);
	return printable;
}
