/*
 * Jump tables.
 *
 * A bound on the index is only an upper one, and a computed goto has none. So a table also ends
 * where its entries stop making sense: where its symbol ends, where code begins, or at an entry
 * that leads to no instruction of the function.
 */
#include "tracer/image/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "tracer/image/layout.h"
#include "tracer/image/outline.h"
#include "tracer/image/value.h"

enum { LONGEST_TABLE = 1 << 14 };

bool outline_is_address(const struct outline *outline, struct abstract_value value)
{
	const struct object *object = outline->layout->object;

	return (value.origin == ORIGIN_FILE ||
		(value.origin == ORIGIN_NONE && object_has_fixed_address(object))) &&
	       range_contains(object_span(object), value.base);
}

static bool read_entry(struct object *object, uint64_t address, int size, uint64_t *out)
{
	if (abs(size) == 8)
		return object_pointer_at(object, address, out);

	const uint8_t *bytes = object_view(object, (struct range){ address, address + abs(size) });
	if (!bytes)
		return false;
	*out = 0;
	memcpy(out, bytes, abs(size));
	*out = extend_bytes(*out, size);
	return true;
}

/* How many entries there can be. *is_bounded is set if something says so. */
static uint64_t count_entries(const struct outline *outline, struct abstract_value operand,
			      bool *is_bounded)
{
	uint64_t count = operand.count ? operand.count : LONGEST_TABLE;

	/* An index that is only known to be a byte is no real bound. */
	*is_bounded = operand.count > 0 && operand.count != UINT8_MAX + 1;
	if (operand.entry_size && operand.table_stride) {
		const struct symbol *symbol =
			object_symbol_at(outline->layout->object, operand.table);

		if (symbol && symbol->kind == SYMBOL_DATA && symbol->size > 0) {
			uint64_t size = symbol->address + symbol->size - operand.table;

			count = LESSER(count, (size - 1) / operand.table_stride + 1);
			*is_bounded = true;
		}
	}
	return count;
}

/* A table among the code ends at an instruction, or at the target of one of its entries. */
static bool target_at(struct outline *outline, struct abstract_value operand, uint64_t index,
		      uint64_t *out)
{
	uint64_t address = operand.table + index * operand.table_stride;
	uint64_t entry = index;

	if (operand.entry_size &&
	    (outline_marks(outline, address) & (MARK_CODE | MARK_TARGET) ||
	     !read_entry(outline->layout->object, address, operand.entry_size, &entry)))
		return false;
	*out = operand.base + operand.stride * entry;
	return true;
}

static bool is_inside(struct outline *outline, uint64_t target)
{
	return outline_part_at(outline, target) ||
	       (layout_is_fragment_of(outline->layout, outline_body(outline), target) &&
		outline_adopt(outline, target, true));
}

static void mark_entry(struct outline *outline, struct abstract_value operand, uint64_t index)
{
	uint64_t address = operand.table + index * operand.table_stride;
	struct part *part = operand.entry_size ? outline_part_at(outline, address) : NULL;

	if (!part)
		return;
	part->is_swept = false;
	for (int i = 0; i < abs(operand.entry_size); i++)
		outline_mark(outline, address + i, MARK_DATA);
}

/* A case that cannot happen may point just past the code, or at an empty cold part. */
static bool is_end_of_part(const struct outline *outline, uint64_t target)
{
	return outline_part_at(outline, target - 1);
}

static void collect_targets(struct outline *outline, struct jump_table *table)
{
	struct abstract_value operand = table->operand;
	bool is_bounded;
	uint64_t count = count_entries(outline, operand, &is_bounded);
	uint64_t target;

	for (uint64_t index = 0; index < count; index++) {
		if (!target_at(outline, operand, index, &target))
			return;

		if (is_inside(outline, target)) {
			vector_push(&table->targets, target);
			outline_mark(outline, target, MARK_TARGET);
		} else if (layout_is_callable(outline->layout, target) ||
			   (is_bounded && object_code_range_at(outline->layout->object, target) &&
			    !is_end_of_part(outline, target))) {
			table->may_leave = true;
		} else if (!is_end_of_part(outline, target)) {
			return;
		}
		mark_entry(outline, operand, index);
	}
	table->is_whole = is_bounded;
}

/* Entries that are read beyond the true end could lead anywhere, even into an instruction. */
static void keep_plausible_targets(struct outline *outline, struct jump_table *table)
{
	for (size_t i = 0; i < table->targets.count; i++) {
		uint64_t target = table->targets.items[i];
		unsigned marks = outline_marks(outline, target);

		if (!(marks & MARK_START) &&
		    (marks & (MARK_INSIDE | MARK_DATA) || !outline_is_swept(outline, target))) {
			table->targets.count = i;
			table->is_whole = false;
		}
	}
}

void jump_table_read(struct outline *outline, struct abstract_value operand, struct jump_table *out)
{
	bool is_pointer = abs(operand.entry_size) == 8 && operand.base == 0 && operand.stride == 1;
	bool is_variable = operand.entry_size && operand.table_stride == 0;

	*out = (struct jump_table){ .operand = operand };
	if (is_pointer ||
	    (outline_is_address(outline, operand) && (operand.entry_size || operand.count))) {
		collect_targets(outline, out);
		keep_plausible_targets(outline, out);
	}

	/* A single pointer may be changed as the program runs. */
	out->is_whole &= !is_variable;
	out->may_leave |= is_variable || out->targets.count == 0;
	VECTOR_EACH(target, &out->targets) {
		out->has_entry |= *target == outline->entry;
		walk_from(outline, *target);
	}

	/* A table of functions may hold this one too, and a jump to it is then a new call. */
	out->has_entry &= !out->may_leave;
}
