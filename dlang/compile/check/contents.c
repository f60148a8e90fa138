/*
 * The traced program's strings and containers as D strings (base/native_contents.h).
 *
 * One that holds text converts wherever a string is wanted. Any other converts for %s, stringof()
 * and trace() and as a key, and reads as it does in a call graph.
 */
#include "base/native_contents.h"
#include "dlang/catalog.h"
#include "dlang/compile/check/builtin.h"
#include "dlang/compile/import.h"
#include "dlang/compile/printable.h"

bool has_contents(const struct type *type)
{
	return printable_contents_behind(type);
}

bool has_text_contents(const struct type *type)
{
	const struct native_contents *contents = printable_contents_behind(type);

	return contents && contents->kind == CONTENTS_TEXT;
}

/* For a record as for a pointer, the register holds an address. */
struct node *contents_as_string(struct checker *checker, struct node *node)
{
	const struct type *type =
		node->type->kind == TYPE_POINTER ? node->type->target : node->type;

	error_free(import_members(checker->program, type));

	struct field field = field_to_print(checker, type);
	field.rendering = RENDER_BARE;
	return node_with_immediate(checker, OP_CONTENTS, &type_string, node,
				   catalog_add_tuple(&checker->program->catalog, &field, 1).first);
}

/* The bytes of a container tell only where its contents are. A pointer is a value in itself. */
struct node *container_as_string(struct checker *checker, struct node *node)
{
	const struct type *type = node->type;
	bool is_reference = type->native && type->native->is_reference;

	if (type_is_record(type) ? has_contents(type) : is_reference && has_text_contents(type))
		return contents_as_string(checker, node);
	return node;
}
