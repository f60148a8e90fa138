/*
 * gcc splits a function that starts with a cheap test, so that callers can inline the test alone:
 *
 *	f:         if (done) return;     caller:    if (!done)
 *	           jump to f.part.0                         call f.part.0
 *	f.part.0:  the rest of f
 *
 * The head, f, reaches the part by a direct jump or call. Each clone of f is a head too.
 */
#include "tracer/code/split.h"

#include "tracer/code/layout.h"
#include "tracer/code/survey.h"

static bool is_part_among(const struct symbol_list *bodies, uint64_t address)
{
	VECTOR_EACH(body, bodies)
		if ((*body)->address == address)
			return (*body)->derivation == DERIVED_PART;
	return false;
}

static void link_head(const struct layout *layout, const struct symbol_list *bodies,
		      struct function_shape *head)
{
	struct instruction jump;

	VECTOR_EACH(address, &head->exits)
		if (layout_decode(layout, *address, &jump) && jump.flow == FLOW_JUMP &&
		    !jump.indirect && is_part_among(bodies, jump.target))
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
	if (symbol->derivation != DERIVED_PART) {
		link_head(layout, &bodies, shape);
		return;
	}
	VECTOR_EACH(body, &bodies)
		if ((*body)->derivation != DERIVED_PART &&
		    object_symbol_at(layout->object, (*body)->address)->derivation != DERIVED_PART)
			link_part(survey, layout, survey_function(survey, (*body)->address), shape);
}
