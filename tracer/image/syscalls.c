/*
 * Every module is searched at start-up, so the search goes from cheap tests to costly ones. The
 * instruction's bytes are sought first. Most matches are inside other instructions, as decoding the
 * surrounding function straight through shows. Only the functions of the others are outlined, to
 * find the number of each call. Registers are followed only if that is not set just before it.
 */
#include "tracer/image/syscalls.h"

#include <string.h>

#include "arch/effect.h"
#include "tracer/image/layout.h"
#include "tracer/image/outline.h"
#include "tracer/image/survey.h"
#include "tracer/image/sweep.h"
#include "tracer/image/value.h"

enum { UNKNOWN_NUMBER = -1, HIGHEST_NUMBER = 1023 };

static void find_pattern(const struct object *object, struct address_list *out)
{
	AUTO_PIECES struct pieces pieces = { .object = object };
	size_t last = arch.syscall_size - 1; /* its last byte is its rarest */

	while (pieces_next(&pieces)) {
		const uint8_t *end =
			pieces.bytes + LESSER(pieces.size + last, pieces.size_with_overlap);

		for (const uint8_t *found = pieces.bytes + last;
		     found < end &&
		     (found = memchr(found, arch.syscall[last], (size_t)(end - found)));
		     found++) {
			uint64_t address = pieces.address + (uint64_t)(found - last - pieces.bytes);

			if (found[-1] == arch.syscall[last - 1] &&
			    address % arch.instruction_alignment == 0 &&
			    memcmp(found - last, arch.syscall, last) == 0)
				vector_push(out, address);
		}
	}
}

/* The number that an instruction puts in place for a system call. */
static long number_set_by(const struct instruction *instruction)
{
	struct effect effect;

	instruction_effect(instruction, &effect);
	return effect.kind == EFFECT_COMPUTE && effect.destination == effect_syscall_register &&
			       effect.base == EFFECT_NO_REGISTER &&
			       effect.index == EFFECT_NO_REGISTER && !effect.is_pc_relative &&
			       effect.displacement <= HIGHEST_NUMBER
		       ? (long)effect.displacement
		       : UNKNOWN_NUMBER;
}

/* The number that any bytes before an address would set, if they were an instruction. */
static long number_set_before(const struct layout *layout, uint64_t address)
{
	for (uint64_t size = arch.instruction_alignment; size <= ARCH_LONGEST_INSTRUCTION;
	     size += arch.instruction_alignment) {
		struct instruction before;

		if (size >= sizeof(uint32_t) && layout_decode(layout, address - size, &before) &&
		    before.size == size && number_set_by(&before) != UNKNOWN_NUMBER)
			return number_set_by(&before);
	}
	return UNKNOWN_NUMBER;
}

/*
 * The number that the instruction before an address sets, if no branch leads there. Then the
 * address has no mark but that of a start.
 */
static long number_set_on_the_only_way(const struct outline *outline, uint64_t address)
{
	struct instruction before;
	uint64_t start = address - 1;

	while (outline_marks(outline, start) == MARK_INSIDE)
		start--;
	return outline_marks(outline, address) == MARK_START &&
			       outline_marks(outline, start) & MARK_START &&
			       outline_decode(outline, start, &before) &&
			       start + before.size == address
		       ? number_set_by(&before)
		       : UNKNOWN_NUMBER;
}

/* Symbols are slower to read than frame ranges, and a large library seldom needs them. */
static struct extent extent_around(const struct layout *layout, uint64_t address)
{
	const struct frame_range *frame = object_frame_at(layout->object, address);

	return frame ? (struct extent){ frame->range, true } : layout_around(layout, address);
}

/* A sweep that is stopped by data proves nothing. */
static bool all_are_inside_instructions(const struct layout *layout, struct range range,
					const uint64_t *matches, size_t count)
{
	struct sweep sweep = sweep_over(layout->object, range);

	for (size_t i = 0; i < count; i++) {
		while (sweep.left.start < matches[i])
			if (!sweep_next(&sweep))
				return false;
		if (sweep.left.start == matches[i])
			return false;
	}
	return true;
}

static bool is_full_of_non_instructions(const struct layout *layout, uint64_t start, uint64_t end)
{
	enum { ENOUGH = 4 };
	struct instruction instruction;
	unsigned count = 0;

	for (uint64_t address = start; address < end && count < ENOUGH;) {
		bool is_decoded = layout_decode(layout, address, &instruction);

		count += !is_decoded;
		address += is_decoded ? instruction.size : arch.instruction_alignment;
	}
	return count == ENOUGH;
}

/* Hand-written code, as in OpenSSL, keeps long tables of constants between its functions. */
static bool is_deep_in_table(const struct layout *layout, uint64_t address)
{
	enum { REACH = 512 };

	return !layout_around(layout, address).is_exclusive && address >= REACH &&
	       is_full_of_non_instructions(layout, address - REACH, address) &&
	       is_full_of_non_instructions(layout, address, address + REACH);
}

static long number_at(struct outline *outline, const struct junction *junction)
{
	long number = outline->is_evaluated
			      ? UNKNOWN_NUMBER
			      : number_set_on_the_only_way(outline, junction->address);

	if (number != UNKNOWN_NUMBER)
		return number;
	if (!outline->is_evaluated)
		evaluate_registers(outline);
	if (!junction->is_evaluated)
		return number_set_before(outline->layout, junction->address);
	return value_is_constant(junction->number) && junction->number.origin == ORIGIN_NONE
		       ? (int)junction->number.base
		       : UNKNOWN_NUMBER;
}

/* A match that no known path leads to counts only if a system call's number is set before it. */
static void add_if_real(struct outline *outline, uint64_t address, struct syscall_sites *out)
{
	const struct junction *junction = map_get(&outline->junction_by_address, address);
	long number = junction ? number_at(outline, junction)
			       : number_set_before(outline->layout, address);

	/* Following the registers may just have shown it to be data. */
	if (outline_marks(outline, address) & (MARK_INSIDE | MARK_DATA))
		return;
	if (junction || number != UNKNOWN_NUMBER)
		vector_push(out, (struct syscall_site){ address, number });
	else
		out->may_lack_some =
			out->may_lack_some || !is_deep_in_table(outline->layout, address);
}

static void add_real_sites(struct layout *layout, struct extent extent, const uint64_t *matches,
			   size_t count, struct syscall_sites *out)
{
	AUTO_OUTLINE struct outline outline = { .layout = layout, .entry = extent.range.start };

	if (extent.is_exclusive) {
		if (all_are_inside_instructions(layout, extent.range, matches, count))
			return;
		outline_draw(&outline);
	}
	for (size_t i = 0; i < count; i++)
		add_if_real(&outline, matches[i], out);
}

void syscall_sites_find(struct layout *layout, struct syscall_sites *out)
{
	AUTO_VECTOR struct address_list matches = { 0 };

	find_pattern(layout->object, &matches);
	for (size_t first = 0; first < matches.count;) {
		struct extent extent = extent_around(layout, matches.items[first]);
		size_t count = 1;

		while (extent.is_exclusive && first + count < matches.count &&
		       range_contains(extent.range, matches.items[first + count]))
			count++;
		add_real_sites(layout, extent, matches.items + first, count, out);
		first += count;
	}
}
