/*
 * A probe's jump overwrites several instructions, so no branch may lead to any but the first. Three
 * sources must agree on that: the function's outline (outline.h), the addresses that the rest of
 * the file refers to (arrivals.h), and the bytes close by, from where another function could come
 * with a short branch.
 *
 * A runtime that starts coroutines makes up return addresses that none of them shows. Go ends each
 * goroutine by returning to runtime.goexit + 1.
 */
#include "tracer/image/basic_block.h"

#include "arch/jump.h"
#include "tracer/image/arrivals.h"
#include "tracer/image/layout.h"
#include "tracer/image/outline.h"
#include "tracer/image/sweep.h"
#include "tracer/image/value.h"

enum { LONGEST_PADDING = 32 };

struct block_search {
	struct outline *outline;
	const struct arrivals *arrivals;
	struct address_list short_targets;
};

/*
 * An indirect jump whose targets are not all known is harmless if it is a tail call, or reads a
 * table whose end alone is unknown: such a table is read too far, never too short.
 */
static bool has_unknown_targets(const struct outline *outline)
{
	VECTOR_EACH(each, &outline->junctions) {
		const struct junction *junction = *each;

		if (junction->kind != JUNCTION_INDIRECT ||
		    (junction->is_evaluated && !junction->is_open))
			continue;
		if (!junction->is_evaluated || outline->mentions_itself ||
		    outline->strays.count > 0 ||
		    (value_is_in_frame(junction->stack) && !junction->dispatches))
			return true;
	}
	return outline->refusal || outline->calls_itself_within;
}

/*
 * False if decoding a known function from its start shows that the address is inside an
 * instruction.
 */
static bool may_start_instruction(const struct layout *layout, uint64_t address)
{
	struct extent extent = layout_around(layout, address);
	struct sweep sweep = sweep_over(layout->object, extent.range);

	while (extent.is_exclusive && sweep.left.start < address)
		if (!sweep_next(&sweep))
			return true;
	return !extent.is_exclusive || sweep.left.start == address ||
	       sweep.instruction.flow == FLOW_JUMP;
}

static void find_short_targets(struct block_search *search, struct range into)
{
	const struct layout *layout = search->outline->layout;
	const struct range *code = object_code_range_at(layout->object, into.start);
	if (!code)
		return;

	struct range near = { into.start - LESSER(into.start - code->start, JUMP_SHORT_REACH),
			      LESSER(code->end, into.end + JUMP_SHORT_REACH) };
	struct jump_scan scan = { object_view(layout->object, near), near.start,
				  .size = near.end - near.start };
	uint64_t target;

	for (; scan.bytes && jump_next_short_branch(&scan, into, &target); scan.offset++) {
		uint64_t at = near.start + scan.offset;

		if (!(outline_marks(search->outline, at) & MARK_CODE) &&
		    may_start_instruction(layout, at))
			vector_push(&search->short_targets, target);
	}
}

static bool is_named(struct object *object, uint64_t address)
{
	const struct symbol *symbol = object_symbol_before(object, address);
	const struct frame_range *frame = object_frame_at(object, address);

	return (symbol && symbol->address == address) || (frame && frame->range.start == address);
}

static bool can_return(const struct outline *outline)
{
	VECTOR_EACH(junction, &outline->junctions)
		if ((*junction)->kind != JUNCTION_LOOP && (*junction)->kind != JUNCTION_SYSCALL &&
		    ((*junction)->kind != JUNCTION_DEPARTURE || (*junction)->target))
			return true;
	return false;
}

static bool follows_leading_padding(const struct outline *outline, uint64_t address)
{
	struct instruction instruction;
	uint64_t at = outline->entry;

	while (outline_decode(outline, at, &instruction) && instruction.role == ROLE_PADDING &&
	       at <= address)
		at += instruction.size;
	return at == address;
}

/*
 * An unwinder looks up the byte before a return address, so a made-up one lies a little way into
 * its function: after a nop that is there for this, or in a function that has no caller to go to.
 */
static bool may_be_made_up_return(const struct outline *outline, uint64_t address)
{
	uint64_t offset = address - outline->entry;

	return (offset <= LONGEST_PADDING && follows_leading_padding(outline, address)) ||
	       (offset < JUMP_SIZE && !can_return(outline));
}

static bool may_arrive_at(const struct block_search *search, uint64_t address)
{
	VECTOR_EACH(target, &search->short_targets)
		if (*target == address)
			return true;
	return outline_marks(search->outline, address) & (MARK_TARGET | MARK_MENTIONED) ||
	       arrivals_include(search->arrivals, address) ||
	       may_be_made_up_return(search->outline, address) ||
	       is_named(search->outline->layout->object, address);
}

/* Whether its bytes have no other use: as data, or as the start of another instruction. */
static bool is_plain(const struct outline *outline, const struct instruction *instruction)
{
	enum { OTHER_USES = MARK_START | MARK_TARGET | MARK_MENTIONED | MARK_DATA };

	for (size_t i = 1; i < instruction->size; i++)
		if (outline_marks(outline, instruction->address + i) & OTHER_USES)
			return false;
	return !(outline_marks(outline, instruction->address) & (MARK_INSIDE | MARK_DATA));
}

static bool decode_plain(const struct outline *outline, uint64_t address, struct instruction *out)
{
	return outline_marks(outline, address) & MARK_START &&
	       outline_decode(outline, address, out) && is_plain(outline, out);
}

/* Control comes back to the instruction after a call or a system call from elsewhere. */
static bool falls_through(const struct instruction *instruction)
{
	return instruction->flow == FLOW_ONWARD ||
	       (instruction->flow == FLOW_JUMP && instruction->conditional);
}

static bool find_previous(const struct block_search *search, uint64_t address,
			  struct instruction *out)
{
	uint64_t start = address - 1;

	while (outline_marks(search->outline, start) & MARK_INSIDE)
		start--;
	return !may_arrive_at(search, address) && decode_plain(search->outline, start, out) &&
	       start + out->size == address && falls_through(out);
}

static bool find_next(const struct block_search *search, const struct instruction *last,
		      struct instruction *out)
{
	uint64_t address = last->address + last->size;

	return falls_through(last) && !may_arrive_at(search, address) &&
	       decode_plain(search->outline, address, out);
}

static bool is_spare(const struct block_search *search, uint64_t address)
{
	struct object *object = search->outline->layout->object;

	if (outline_part_at(search->outline, address))
		return !(outline_marks(search->outline, address) & (MARK_CODE | MARK_DATA));
	return !object_symbol_at(object, address) && !object_frame_at(object, address);
}

static size_t measure_padding(const struct block_search *search, const struct instruction *last,
			      size_t enough)
{
	uint64_t start = last->address + last->size, end = start;
	struct instruction filler;

	while (!instruction_goes_on(last) && end - start < enough && is_spare(search, end) &&
	       !may_arrive_at(search, end) &&
	       layout_decode(search->outline->layout, end, &filler) && filler.role == ROLE_PADDING)
		end += filler.size;
	return end - start;
}

static void extend(const struct block_search *search, struct basic_block *block)
{
	struct instruction before[BASIC_BLOCK_REACH], middle = block->instructions[0];
	struct instruction *all = block->instructions;
	size_t count = 0;

	while (count < BASIC_BLOCK_REACH &&
	       find_previous(search, count ? before[count - 1].address : middle.address,
			     &before[count]))
		count++;
	for (size_t i = 0; i < count; i++)
		all[i] = before[count - 1 - i];
	block->middle = count;
	all[count++] = middle;
	while (count <= block->middle + BASIC_BLOCK_REACH &&
	       find_next(search, &all[count - 1], &all[count]))
		count++;
	block->count = count;
	block->padding = measure_padding(search, &all[count - 1], JUMP_SIZE);
}

static struct range range_of(const struct basic_block *block)
{
	const struct instruction *last = &block->instructions[block->count - 1];

	return (struct range){ block->instructions[0].address + 1,
			       last->address + last->size + block->padding };
}

/*
 * The block is first found from the outline and the arrivals, and then cut at any short branch into
 * it.
 */
void basic_block_find(struct outline *outline, const struct arrivals *arrivals, uint64_t address,
		      struct basic_block *out)
{
	struct block_search search = { outline, arrivals, { 0 } };
	struct instruction middle;

	out->count = out->middle = out->padding = 0;
	out->is_doubtful =
		has_unknown_targets(outline) || !(outline_marks(outline, address) & MARK_START);
	if (!layout_decode(outline->layout, address, &middle) || !is_plain(outline, &middle))
		return;
	out->instructions[out->count++] = middle;
	if (out->is_doubtful)
		return;

	extend(&search, out);
	find_short_targets(&search, range_of(out));
	if (search.short_targets.count > 0) {
		out->instructions[0] = middle;
		extend(&search, out);
	}
	vector_deinit(&search.short_targets);
}

/*
 * Islands are taken from the end of the padding first, since a jump at the instruction before the
 * padding may need its start.
 */
void basic_block_find_islands(struct outline *outline, const struct arrivals *arrivals,
			      struct range near, struct address_list *out)
{
	struct block_search search = { outline, arrivals, { 0 } };
	struct instruction last;

	if (has_unknown_targets(outline))
		return;
	find_short_targets(&search, (struct range){ near.start, near.end + LONGEST_PADDING });
	for (uint64_t at = near.start; at < near.end; at++) {
		size_t padding = decode_plain(outline, at, &last)
					 ? measure_padding(&search, &last, LONGEST_PADDING)
					 : 0;

		for (; padding >= JUMP_SIZE; padding -= JUMP_SIZE) {
			uint64_t island = at + last.size + padding - JUMP_SIZE;

			/*
			 * A trap on a one-byte ret leaves the pc on the byte after it, where the
			 * thread would seem to be on the island.
			 */
			if (island != at + arch.trap_pc_advance)
				vector_push(out, island);
		}
	}
	vector_deinit(&search.short_targets);
}
