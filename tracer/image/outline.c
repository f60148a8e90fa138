#include "tracer/image/outline.h"

#include <inttypes.h>

#include "tracer/image/layout.h"
#include "tracer/image/value.h"

enum { MOST_ROUNDS = 32 };

void outline_deinit(struct outline *outline)
{
	vector_deinit(&outline->parts);
	vector_deinit(&outline->pads);
	vector_deinit(&outline->junctions);
	vector_deinit(&outline->to_walk);
	vector_deinit(&outline->to_resume);
	vector_deinit(&outline->subroutine_sequels);
	vector_deinit(&outline->strays);
	vector_deinit(&outline->mentions);
	map_deinit(&outline->junction_by_address);
	arena_deinit(&outline->arena);
}

void outline_refuse(struct outline *outline, uint64_t address, const char *reason)
{
	if (outline->refusal)
		return;
	if (address >= outline->entry)
		outline->refusal = arena_printf(&outline->arena, "at offset %#" PRIx64 ", %s",
						address - outline->entry, reason);
	else
		outline->refusal = arena_printf(&outline->arena, "at address %#" PRIx64 ", %s",
						address, reason);
}

struct range outline_body(const struct outline *outline)
{
	return outline->parts.items[0]->range;
}

struct part *outline_part_at(const struct outline *outline, uint64_t address)
{
	VECTOR_EACH(part, &outline->parts)
		if (range_contains((*part)->range, address))
			return *part;
	return NULL;
}

unsigned outline_marks(const struct outline *outline, uint64_t address)
{
	const struct part *part = outline_part_at(outline, address);

	return part ? part->marks[address - part->range.start] : 0;
}

void outline_mark(struct outline *outline, uint64_t address, enum mark mark)
{
	struct part *part = outline_part_at(outline, address);

	if (part)
		part->marks[address - part->range.start] |= mark;
}

bool outline_decode(const struct outline *outline, uint64_t address, struct instruction *out)
{
	const struct part *part = outline_part_at(outline, address);

	return part && instruction_decode(part->bytes + (address - part->range.start),
					  part->range.end - address, address, out);
}

/*
 * Decodes the part straight through. Known instructions and known data put a decoder that has lost
 * the instruction boundaries back in step.
 */
static void sweep_part(const struct outline *outline, struct part *part)
{
	uint64_t size = part->range.end - part->range.start;
	struct instruction instruction;

	part->is_swept = true;
	for (uint64_t offset = 0; offset < size;) {
		uint64_t next = offset + arch.instruction_alignment;

		if (!(part->marks[offset] & (MARK_DATA | MARK_INSIDE)) &&
		    outline_decode(outline, part->range.start + offset, &instruction)) {
			part->marks[offset] |= MARK_SWEPT;
			while (next < offset + instruction.size &&
			       !(part->marks[next] & (MARK_START | MARK_DATA)))
				next++;
		}
		offset = next;
	}
}

bool outline_is_swept(struct outline *outline, uint64_t address)
{
	struct part *part = outline_part_at(outline, address);

	if (part && !part->is_swept)
		sweep_part(outline, part);
	return outline_marks(outline, address) & MARK_SWEPT;
}

static void mark_data_symbols(struct outline *outline, struct range range)
{
	struct object *object = outline->layout->object;

	for (const struct symbol *symbol = object_symbol_after(object, range.start);
	     symbol && symbol->address < range.end;
	     symbol = object_symbol_after(object, symbol->address))
		if (symbol->kind == SYMBOL_DATA)
			outline_mark(outline, symbol->address, MARK_DATA);
}

static void find_landing_pads(struct outline *outline, struct range range)
{
	struct object *object = outline->layout->object;
	const struct frame_range *frame = object_frame_at(object, range.start);
	size_t known = outline->pads.count;

	if (frame && !object_landing_pads(object, frame, &outline->pads))
		outline_refuse(outline, range.start, "its exception table is damaged");
	for (size_t i = known; i < outline->pads.count; i++)
		if (range_contains(range, outline->pads.items[i].calls.start))
			vector_push(&outline->to_walk, outline->pads.items[i].address);
}

static bool add_part(struct outline *outline, struct extent extent)
{
	struct range range = extent.range;
	const uint8_t *bytes = object_view(outline->layout->object, range);

	if (!bytes || range.end <= range.start)
		return false;

	struct part *part = ARENA_NEW(&outline->arena, struct part);
	*part = (struct part){ .range = range,
			       .is_exclusive = extent.is_exclusive,
			       .bytes = bytes,
			       .marks = arena_alloc(&outline->arena, range.end - range.start) };
	vector_push(&outline->parts, part);
	mark_data_symbols(outline, range);
	if (extent.is_exclusive)
		find_landing_pads(outline, range);
	return true;
}

bool outline_adopt(struct outline *outline, uint64_t address, bool is_exclusive)
{
	struct extent extent = layout_around(outline->layout, address);

	extent.is_exclusive &= is_exclusive;
	VECTOR_EACH(part, &outline->parts) {
		struct range taken = (*part)->range;

		if (taken.end <= address)
			extent.range.start = GREATER(extent.range.start, taken.end);
		else
			extent.range.end = LESSER(extent.range.end, taken.start);
	}
	return range_contains(extent.range, address) && add_part(outline, extent);
}

/* Whether it is yet to be seen if the function goes on beyond this departure. */
static bool is_unexplained(const struct outline *outline, const struct junction *junction)
{
	return junction->kind == JUNCTION_DEPARTURE &&
	       !outline_part_at(outline, junction->target) &&
	       !layout_is_named_entry(outline->layout, junction->target);
}

/*
 * No tail call leaves a frame on the stack, so a jump out that does leads to a fragment of this
 * function.
 */
static bool adopt_framed_departures(struct outline *outline)
{
	bool adopted = false;

	for (size_t i = 0; i < outline->junctions.count; i++) {
		const struct junction *junction = outline->junctions.items[i];

		if (value_is_in_frame(junction->stack) && is_unexplained(outline, junction) &&
		    layout_is_unclaimed(outline->layout, outline_body(outline), junction->target) &&
		    outline_adopt(outline, junction->target, true))
			adopted = true;
	}
	for (size_t i = 0; adopted && i < outline->junctions.count; i++) {
		const struct junction *junction = outline->junctions.items[i];

		if (junction->kind == JUNCTION_DEPARTURE &&
		    outline_part_at(outline, junction->target))
			walk_from(outline, junction->target);
	}
	return adopted;
}

static bool needs_evaluation(const struct outline *outline)
{
	if (outline->mentions_itself || outline->calls_itself_within)
		return true;
	VECTOR_EACH(junction, &outline->junctions)
		if ((*junction)->kind == JUNCTION_INDIRECT || is_unexplained(outline, *junction))
			return true;
	return gaps_exist(outline);
}

static void start_again_with_mentions(struct outline *outline)
{
	AUTO_OUTLINE struct outline first = *outline;
	const struct part *body = first.parts.items[0];

	*outline = (struct outline){ .layout = first.layout, .entry = first.entry };
	add_part(outline, (struct extent){ body->range, body->is_exclusive });
	for (uint64_t address = body->range.start; address < body->range.end; address++)
		outline_mark(outline, address,
			     outline_marks(&first, address) & (MARK_MENTIONED | MARK_DATA));
	walk_from(outline, outline->entry);
}

void outline_draw(struct outline *outline)
{
	if (outline->entry % arch.instruction_alignment != 0 ||
	    !add_part(outline, layout_function(outline->layout, outline->entry))) {
		outline->refusal = "the file has no code at its address";
		return;
	}
	walk_from(outline, outline->entry);

	/* The walk may have gone on after a call before it learnt that data lies there. */
	if (outline->mentions_itself)
		start_again_with_mentions(outline);
	if (!needs_evaluation(outline))
		return;

	for (int round = 0; round < MOST_ROUNDS; round++) {
		evaluate_registers(outline);
		if (!adopt_framed_departures(outline) && !gaps_fill(outline)) {
			gaps_refuse_doubtful(outline);
			return;
		}
	}
	outline_refuse(outline, outline->entry, "its control flow is too tangled to follow");
}
