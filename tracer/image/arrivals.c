/*
 * A function's outline shows how its own code leads into it. But hand-written code jumps into the
 * middle of its neighbours, and tables anywhere in the file can hold a label's address. To miss
 * none of those, nothing is decoded here. Whatever looks like one of these is taken for one:
 *
 *	a far branch, or an address computed from the pc, at any byte of the code;
 *	that address plus a small constant, if one is added to a register soon after;
 *	a table of 32-bit distances from its own start, at any such address outside the code;
 *	an address, in any word of the file, which covers relocations and exported symbols;
 *	a 32-bit address at any byte of the code, if the file is always loaded at one place.
 */
#include "tracer/image/arrivals.h"

#include <string.h>

#include "arch/jump.h"
#include "symbols/segments.h"
#include "tracer/image/sweep.h"

enum { WORDS_AT_ONCE = 4096, LONGEST_TABLE = 1 << 14, LARGEST_CODE = 1 << 30 };

/* It is passed by value, so that the compiler can tell that a mark changes nothing but the bits. */
static bool mark(struct arrivals arrivals, uint64_t address)
{
	uint64_t offset = address - arrivals.code.start;

	if (offset >= arrivals.code.end - arrivals.code.start)
		return false;
	arrivals.bits[offset / 8] |= 1 << offset % 8;
	return true;
}

static void mark_table(struct arrivals arrivals, const struct object *object, uint64_t table)
{
	int32_t distance;

	for (uint64_t entry = table; entry < table + LONGEST_TABLE * sizeof distance;
	     entry += sizeof distance) {
		const uint8_t *bytes =
			object_view(object, (struct range){ entry, entry + sizeof distance });

		if (!bytes)
			return;
		memcpy(&distance, bytes, sizeof distance);
		if (!mark(arrivals, table + (uint64_t)distance))
			return;
	}
}

static void scan_for_references(struct arrivals arrivals, const struct pieces *piece)
{
	struct jump_scan scan = { piece->bytes, piece->address, piece->size,
				  .size = piece->size_with_overlap };

	for (uint64_t target; jump_next_reference(&scan, &target);) {
		if (mark(arrivals, target))
			mark(arrivals, target + jump_offset_after_reference(&scan));
		if (target % sizeof(int32_t) == 0 && !object_code_range_at(piece->object, target))
			mark_table(arrivals, piece->object, target);
	}
}

static void scan_for_addresses(struct arrivals arrivals, struct pieces piece)
{
	uint32_t address;

	for (size_t at = 0; at < piece.size && at + sizeof address <= piece.size_with_overlap;
	     at++) {
		memcpy(&address, piece.bytes + at, sizeof address);
		mark(arrivals, address);
	}
}

static void scan_words(struct arrivals arrivals, const struct object *object, struct range range)
{
	uint64_t words[WORDS_AT_ONCE];

	for (uint64_t start = align_up(range.start, sizeof *words); start < range.end;
	     start += sizeof words) {
		struct range part = { start, LESSER(range.end, start + sizeof words) };

		if (object_copy(object, part, words))
			for (size_t i = 0; i < (part.end - start) / sizeof *words; i++)
				mark(arrivals, words[i]);
	}
}

void arrivals_find(struct arrivals *arrivals, struct object *object)
{
	AUTO_PIECES struct pieces pieces = { .object = object };
	size_t count;
	const struct range *code = object_code_ranges(object, &count);
	struct segment segment;

	if (count > 0 && code[count - 1].end - code[0].start <= LARGEST_CODE)
		arrivals->code = (struct range){ code[0].start, code[count - 1].end };
	arrivals->bits = xcalloc((arrivals->code.end - arrivals->code.start) / 8 + 1, 1);
	while (pieces_next(&pieces)) {
		scan_for_references(*arrivals, &pieces);
		if (object_has_fixed_address(object))
			scan_for_addresses(*arrivals, pieces);
	}
	for (size_t i = 0; object_loadable_segment(object, i, &segment); i++)
		scan_words(*arrivals, object, segment.range);
}

void arrivals_deinit(struct arrivals *arrivals)
{
	free(arrivals->bits);
}

bool arrivals_include(const struct arrivals *arrivals, uint64_t address)
{
	uint64_t offset = address - arrivals->code.start;

	return !range_contains(arrivals->code, address) ||
	       arrivals->bits[offset / 8] >> offset % 8 & 1;
}
