/*
 * gcc splits a function that starts with a cheap test, so that callers can inline the test alone:
 *
 *	f:         if (done) return;     caller:    if (!done)
 *	           jump to f.part.0                         call f.part.0
 *	f.part.0:  the rest of f
 *
 * The head, f, reaches the part by a direct jump or call. Each clone of f is a head too.
 *
 * The variants of a C++ destructor are related in the same way: the one for delete is a head, and
 * the one that it calls before it frees the memory is its part.
 */
#include "tracer/image/split.h"

#include "tracer/image/layout.h"
#include "tracer/image/survey.h"

/*
 * Orders the bodies of a function: a call passes only from one body to another of a later stage.
 * Any other branch between them is a recursion.
 */
static int stage_at(const struct layout *layout, uint64_t address)
{
	enum { STAGE_OF_PARTS = 3 };
	const struct symbol *symbol = object_symbol_at(layout->object, address);
	const char *variant = suffix_destructor_variant(symbol->stem);

	return (variant ? *variant - '0' : 0) +
	       (symbol->derivation == DERIVED_PART ? STAGE_OF_PARTS : 0);
}

static bool is_among(const struct symbol_list *bodies, uint64_t address)
{
	VECTOR_EACH(body, bodies)
		if ((*body)->address == address)
			return true;
	return false;
}

static void link_head(const struct layout *layout, const struct symbol_list *bodies,
		      struct function_shape *head)
{
	struct instruction jump;

	VECTOR_EACH(address, &head->exits)
		if (layout_decode(layout, *address, &jump) && jump.flow == FLOW_JUMP &&
		    !jump.indirect && is_among(bodies, jump.target) &&
		    stage_at(layout, jump.target) > stage_at(layout, head->address))
			vector_push(&head->jumps_to_parts, *address);
}

static void link_part(struct survey *survey, const struct layout *layout,
		      const struct function_shape *head, struct function_shape *part)
{
	AUTO_VECTOR struct address_list addresses = { 0 };
	struct instruction branch;

	survey_instructions(survey, head, &addresses);
	VECTOR_EACH(address, &addresses) {
		if (!layout_decode(layout, *address, &branch) || branch.indirect ||
		    branch.target != part->address)
			continue;
		if (branch.flow == FLOW_CALL)
			vector_push(&part->returns_to_head, *address + branch.size);
		else if (branch.flow == FLOW_JUMP)
			vector_push(&part->jumps_from_head, *address);
	}
}

void split_link(struct survey *survey, const struct layout *layout, struct function_shape *shape)
{
	const struct symbol *symbol = object_symbol_at(layout->object, shape->address);
	AUTO_VECTOR struct symbol_list bodies = { 0 };

	if (!symbol || symbol->address != shape->address)
		return;
	object_bodies(layout->object, symbol, &bodies);
	if (bodies.count < 2)
		return;
	link_head(layout, &bodies, shape);

	int stage = stage_at(layout, shape->address);
	VECTOR_EACH(body, &bodies)
		if (stage > 0 && stage_at(layout, (*body)->address) < stage)
			link_part(survey, layout, survey_function(survey, (*body)->address), shape);
}
