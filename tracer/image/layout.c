/*
 * Symbols give bounds where there are any, and .eh_frame does so in stripped files too.
 *
 * The hard question is whether a jump to an unnamed frame range is a tail call or leads to the
 * function's own .cold part. A compiler writes a fragment's FDE straight after its function's,
 * although the linker puts their code far apart, and nothing else calls or jumps to a fragment.
 */
#include "tracer/image/layout.h"

#include <string.h>

#include "arch/effect.h"
#include "tracer/image/sweep.h"

enum {
	LONGEST_GUESS = 1 << 20, /* bytes of a function of unknown size */
	LONGEST_STUB = 6,        /* instructions */
	LONGEST_DETOUR = 256,    /* bytes */
};

void layout_deinit(struct layout *layout)
{
	free(layout->branch_sources);
}

bool layout_decode(const struct layout *layout, uint64_t address, struct instruction *out)
{
	size_t size;
	const uint8_t *bytes = object_bytes(layout->object, address, &size);

	return bytes && instruction_decode(bytes, size, address, out);
}

static struct range guess_range(const struct layout *layout, uint64_t start)
{
	const struct symbol *symbol = object_symbol_after(layout->object, start);
	const struct frame_range *frame = object_frame_after(layout->object, start);
	struct range range = { start, start + LONGEST_GUESS };

	if (symbol)
		range.end = LESSER(range.end, symbol->address);
	if (frame)
		range.end = LESSER(range.end, frame->range.start);
	return range;
}

struct extent layout_around(const struct layout *layout, uint64_t address)
{
	const struct range *code = object_code_range_at(layout->object, address);
	const struct symbol *symbol = object_symbol_at(layout->object, address);
	const struct frame_range *frame = object_frame_at(layout->object, address);
	struct extent extent = { .is_exclusive = true };

	if (!code)
		return (struct extent){ 0 };
	if (symbol && symbol->size > 0 && symbol->kind != SYMBOL_DATA)
		extent.range = (struct range){ symbol->address, symbol->address + symbol->size };
	else if (frame)
		extent.range = frame->range;
	else
		extent = (struct extent){ guess_range(layout, address), false };
	extent.range.start = GREATER(extent.range.start, code->start);
	extent.range.end = LESSER(extent.range.end, code->end);
	return extent;
}

static bool jumps_into(const struct instruction *instruction, struct range range)
{
	return instruction->flow == FLOW_JUMP && !instruction->indirect &&
	       instruction->target > range.start && instruction->target < range.end;
}

static bool has_jump_into(const struct layout *layout, struct range from, struct range into)
{
	for (struct sweep sweep = sweep_over(layout->object, from); sweep_next(&sweep);)
		if (jumps_into(&sweep.instruction, into))
			return true;
	return false;
}

/*
 * A function may have a second one inside it, with which it shares its end. Traps there would fire
 * for the calls of both, so the first is taken to fall into the second, unless that goes back.
 */
struct extent layout_function(const struct layout *layout, uint64_t entry)
{
	struct extent extent = layout_around(layout, entry);
	const struct symbol *inner = object_symbol_after(layout->object, entry);

	if (extent.range.end == 0)
		return extent;
	extent.range.start = entry;
	if (inner && inner->kind == SYMBOL_FUNCTION && inner->address < extent.range.end &&
	    !has_jump_into(layout, (struct range){ inner->address, extent.range.end },
			   (struct range){ entry, inner->address }))
		extent.range.end = inner->address;
	return extent;
}

/* A stub does nothing but jump to a pointer that it finds relative to the pc. */
static bool is_stub(const struct layout *layout, uint64_t address)
{
	struct instruction instruction;
	struct effect effect;
	bool found_pointer = false;

	for (int i = 0; i < LONGEST_STUB && layout_decode(layout, address, &instruction); i++) {
		instruction_effect(&instruction, &effect);
		found_pointer |= effect.is_pc_relative && (effect.is_page || instruction.indirect);
		if (instruction.flow != FLOW_ONWARD)
			return instruction.flow == FLOW_JUMP && instruction.indirect &&
			       found_pointer;
		if (!found_pointer && effect.destination != EFFECT_NO_REGISTER)
			return false;
		address += instruction.size;
	}
	return false;
}

bool layout_is_named_entry(const struct layout *layout, uint64_t address)
{
	const struct symbol *symbol = object_symbol_at(layout->object, address);

	if (symbol)
		return symbol->address == address && symbol->kind <= SYMBOL_IFUNC;
	return object_code_range_at(layout->object, address) && is_stub(layout, address);
}

bool layout_is_callable(const struct layout *layout, uint64_t address)
{
	const struct frame_range *frame = object_frame_at(layout->object, address);

	return (frame && frame->range.start == address) || layout_is_named_entry(layout, address);
}

/* Widens the span of the branches to a frame range. A call counts as coming from everywhere. */
static void note_branch(struct layout *layout, const struct instruction *branch)
{
	size_t count;
	const struct frame_range *frames = object_frame_ranges(layout->object, &count);
	const struct frame_range *frame = object_frame_at(layout->object, branch->target);

	if (!frame || frame->range.start != branch->target ||
	    range_contains(frame->range, branch->address))
		return;

	struct range *sources = &layout->branch_sources[frame - frames];
	uint64_t end = branch->flow == FLOW_CALL ? UINT64_MAX : branch->address + 1;

	sources->start = sources->end ? LESSER(sources->start, branch->address) : branch->address;
	sources->end = GREATER(sources->end, end);
}

/*
 * For each frame range, the span of the branches to its start. Every byte that looks like a branch
 * is taken for one: those that are not will hardly hit the start of a range.
 */
static void find_branch_sources(struct layout *layout)
{
	size_t count;

	object_frame_ranges(layout->object, &count);
	layout->branch_sources = xcalloc(count, sizeof *layout->branch_sources);

	AUTO_PIECES struct pieces pieces = { .object = layout->object };
	while (pieces_next(&pieces))
		for (size_t at = 0;
		     (at = instruction_seek_branch(pieces.bytes, pieces.size, at)) < pieces.size;
		     at += arch.instruction_alignment) {
			struct instruction branch;

			if (instruction_decode(pieces.bytes + at, pieces.size_with_overlap - at,
					       pieces.address + at, &branch))
				note_branch(layout, &branch);
		}
}

bool layout_is_unclaimed(struct layout *layout, struct range body, uint64_t address)
{
	size_t count;
	const struct frame_range *frames = object_frame_ranges(layout->object, &count);
	const struct frame_range *frame = object_frame_at(layout->object, address);

	if (object_symbol_at(layout->object, address) ||
	    !object_code_range_at(layout->object, address))
		return false;
	if (!frame)
		return true;
	if (!layout->branch_sources)
		find_branch_sources(layout);

	struct range sources = layout->branch_sources[frame - frames];
	return sources.end == 0 || (sources.start >= body.start && sources.end <= body.end);
}

static bool is_named_after(const struct layout *layout, const struct symbol *fragment,
			   uint64_t entry)
{
	const char *suffix = strstr(fragment->name, ".cold");
	AUTO_FREE char *stem = xstrndup(fragment->name, (size_t)(suffix - fragment->name));

	for (const struct symbol *function = NULL;
	     (function = object_symbol_named(layout->object, stem, function));)
		if (function->address == entry)
			return true;
	return false;
}

bool layout_is_fragment_of(struct layout *layout, struct range body, uint64_t address)
{
	const struct symbol *symbol = object_symbol_at(layout->object, address);
	const struct frame_range *own = object_frame_at(layout->object, body.start);
	const struct frame_range *other = object_frame_at(layout->object, address);
	bool follows = own && other && other->rank == own->rank + 1;

	if (symbol)
		return symbol->kind == SYMBOL_FRAGMENT &&
		       (follows || is_named_after(layout, symbol, body.start));
	return follows && other != own + 1 && !is_stub(layout, address) &&
	       layout_is_unclaimed(layout, body, address);
}

bool layout_leads_back(const struct layout *layout, struct range body, uint64_t address)
{
	struct range range = layout_around(layout, address).range;

	range = (struct range){ address, LESSER(range.end, address + LONGEST_DETOUR) };
	for (struct sweep sweep = sweep_over(layout->object, range); sweep_next(&sweep);)
		if (!instruction_goes_on(&sweep.instruction))
			return jumps_into(&sweep.instruction, body);
	return false;
}

enum ending layout_ending(const struct layout *layout, uint64_t entry)
{
	struct range range = layout_function(layout, entry).range;
	enum ending ending = ENDING_NONE;

	for (struct sweep sweep = sweep_over(layout->object, range); sweep_next(&sweep);) {
		if (sweep.instruction.flow == FLOW_RETURN)
			return ENDING_RETURN;
		if (sweep.instruction.flow == FLOW_JUMP && !jumps_into(&sweep.instruction, range))
			ending = ENDING_UNKNOWN;
	}
	return ending;
}
