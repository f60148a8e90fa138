#include "tracer/space/likeness.h"

#include <string.h>

#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/space/module.h"
#include "tracer/space/proof.h"
#include "tracer/space/space.h"

enum { NAMELESS_REACH = 32, LONGEST_FAR_JUMP = 16 };

struct comparison {
	const struct space *space;
	const struct excerpt *copy;
	uint64_t offset;
	struct range range; /* in the module: what both the copy and the file have */
	const uint8_t *file;
	struct range function, agreeing;
	size_t evidence;
};

static bool copy_has(const struct excerpt *copy, uint64_t address, const uint8_t *bytes,
		     size_t size)
{
	return address >= copy->range.start && address + size <= copy->range.end &&
	       memcmp(excerpt_at(copy, address), bytes, size) == 0;
}

size_t likeness_patch_at(const struct space *space, const struct excerpt *copy, uint64_t offset,
			 uint64_t original)
{
	const struct written_jump *jump = map_get(&space->copies.jumps, original);

	if (jump && copy_has(copy, original + offset, jump->bytes, jump->size))
		return jump->size;
	return copy_has(copy, original + offset, arch.trap, arch.trap_size) &&
			       map_get(&space->sites, original)
		       ? arch.trap_size
		       : 0;
}

static struct range function_around(const struct module *module, uint64_t address)
{
	const struct symbol *symbol =
		object_symbol_at(module->image->object, address - module->bias);
	const struct frame_range *frame =
		symbol ? NULL : object_frame_at(module->image->object, address - module->bias);

	if (symbol)
		return range_shift((struct range){ 0, symbol->size },
				   module->bias + symbol->address);
	return frame ? range_shift(frame->range, module->bias)
		     : (struct range){ address - NAMELESS_REACH, address + NAMELESS_REACH };
}

static bool is_in_patch(const struct comparison *comparison, uint64_t at)
{
	for (size_t back = 0; back < JUMP_SIZE; back += arch.trap_size)
		if (likeness_patch_at(comparison->space, comparison->copy, comparison->offset,
				      at - back) > back)
			return true;
	return false;
}

/* Compares as many bytes as a trap has. Compilers fill gaps with traps, so those prove nothing. */
static bool agrees(struct comparison *comparison, uint64_t at)
{
	if (at < comparison->range.start || at + arch.trap_size > comparison->range.end)
		return false;

	const uint8_t *copied = excerpt_at(comparison->copy, at + comparison->offset);
	bool is_same = memcmp(copied, comparison->file + (at - comparison->range.start),
			      arch.trap_size) == 0;

	if (!is_same && !is_in_patch(comparison, at))
		return false;
	if (memcmp(copied, arch.trap, arch.trap_size) != 0) {
		comparison->agreeing.start = LESSER(comparison->agreeing.start, at);
		comparison->agreeing.end = GREATER(comparison->agreeing.end, at + arch.trap_size);
		comparison->evidence +=
			range_contains(comparison->function, at) ? arch.trap_size : 0;
	}
	return true;
}

/* Whether the copy jumps, from where it stops agreeing, to that same place in the module. */
static bool leads_back(const struct excerpt *copy, uint64_t offset, uint64_t end)
{
	size_t size = LESSER(copy->range.end - (end + offset), LONGEST_FAR_JUMP);
	const uint8_t *bytes = excerpt_at(copy, end + offset);
	struct instruction instruction;

	return memmem(bytes, size, &end, sizeof end) ||
	       (instruction_decode(bytes, size, end + offset, &instruction) &&
		instruction.flow == FLOW_JUMP && instruction.target == end);
}

struct likeness likeness_measure(const struct space *space, const struct excerpt *copy,
				 uint64_t address, uint64_t original)
{
	const struct module *module = space_module_at(space, original);
	struct likeness likeness = { .module = module,
				     .offset = address - original,
				     .extent = { original, original } };

	if (!module)
		return likeness;

	struct comparison comparison = {
		.space = space,
		.copy = copy,
		.offset = likeness.offset,
		.range = { original - LESSER(original, address - copy->range.start),
			   original + (copy->range.end - address) },
		.function = function_around(module, original),
		.agreeing = { original, original + arch.trap_size },
	};
	comparison.range = ranges_intersect(comparison.range, module_code(module));
	comparison.file =
		object_view(module->image->object, range_shift(comparison.range, -module->bias));
	while (comparison.file && agrees(&comparison, likeness.extent.end))
		likeness.extent.end += arch.trap_size;
	while (comparison.file && agrees(&comparison, likeness.extent.start - arch.trap_size))
		likeness.extent.start -= arch.trap_size;
	likeness.evidence = comparison.evidence;
	likeness.is_detour =
		comparison.evidence > 0 && leads_back(copy, likeness.offset, likeness.extent.end);
	likeness.is_whole = likeness.extent.start <= comparison.function.start &&
			    likeness.extent.end >= comparison.function.end;

	/* A trap beyond the last function that agrees is more likely the program's own filling. */
	likeness.extent = ranges_intersect(
		likeness.extent,
		(struct range){ function_around(module, comparison.agreeing.start).start,
				function_around(module, comparison.agreeing.end - 1).end });
	return likeness;
}

uint64_t written_jump_target(const struct written_jump *jump)
{
	struct instruction instruction;

	return instruction_decode(jump->bytes, jump->size, jump->address, &instruction)
		       ? instruction.target
		       : 0;
}
