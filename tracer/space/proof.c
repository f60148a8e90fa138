#include "tracer/space/proof.h"

#include <string.h>

#include "symbols/object.h"
#include "symbols/segments.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

enum { SAMPLE_OF_CODE = 256, LONGEST_SWEEP = 1 << 20 };

static bool shows_segment(const struct module *module, const struct mapping *mapping,
			  const struct segment *segment)
{
	struct range range = range_shift(segment->range, module->bias);

	return mapping->inode == module->image->inode && mapping->device == module->image->device &&
	       !mapping->shared && ranges_overlap(range, mapping->range) &&
	       mapping->range.start - mapping->file_offset == range.start - segment->file_offset;
}

bool proof_mapping_is_in_place(const struct module *module, const struct mapping *mapping)
{
	struct segment segment;

	for (size_t i = 0; object_loadable_segment(module->image->object, i, &segment); i++)
		if (shows_segment(module, mapping, &segment))
			return true;
	return false;
}

/*
 * The data segments decide. Code may have been moved into anonymous memory, and a second mapping of
 * it, such as V8 makes, has no data of its own.
 */
bool proof_module_is_loaded(const struct module *module, const struct mappings *mappings)
{
	bool has_data = false, has_data_in_place = false, has_all_in_place = true;
	const struct mapping *code = NULL;
	struct segment segment;

	for (size_t i = 0; object_loadable_segment(module->image->object, i, &segment); i++) {
		const struct mapping *mapping =
			mappings_find(mappings, module->bias + segment.range.start);
		bool is_in_place = mapping && shows_segment(module, mapping, &segment);

		if (segment.range.start == segment.range.end)
			continue;
		if (!mapping || (segment.is_executable && !mapping->executable))
			return false;
		has_all_in_place &= is_in_place;
		if (segment.is_executable) {
			code = mapping;
		} else if (segment.is_writable) {
			has_data = true;
			has_data_in_place |= is_in_place && mapping != code;
		}
	}
	return code && (has_data ? has_data_in_place : has_all_in_place);
}

static bool is_our_patch(const struct space *space, const struct excerpt *memory, uint64_t address)
{
	return undo_jump_covers(&space->vm.undo, address) ||
	       (map_get(&space->sites, address) &&
		memcmp(excerpt_at(memory, address), arch.trap, arch.trap_size) == 0);
}

/* Whether a range differs from the file only by our own traps and jumps. */
static bool is_as_in_file(const struct space *space, const struct module *module,
			  const struct excerpt *memory, struct range range)
{
	range = ranges_intersect(ranges_intersect(range, memory->range), module_code(module));

	const uint8_t *file = object_view(module->image->object, range_shift(range, -module->bias));
	if (!file)
		return range.start >= range.end;
	if (memcmp(excerpt_at(memory, range.start), file, range.end - range.start) == 0)
		return true;
	for (uint64_t at = range.start; at + arch.trap_size <= range.end; at += arch.trap_size)
		if (memcmp(excerpt_at(memory, at), file + (at - range.start), arch.trap_size) !=
			    0 &&
		    !is_our_patch(space, memory, at))
			return false;
	return true;
}

bool proof_code_is_present(const struct space *space, const struct module *module)
{
	struct range code = module_code(module);
	uint8_t bytes[SAMPLE_OF_CODE];
	struct excerpt memory = { { code.start, LESSER(code.end, code.start + sizeof bytes) },
				  bytes };

	return code.start < code.end &&
	       vm_read(&space->vm, code.start, bytes, memory.range.end - code.start) &&
	       is_as_in_file(space, module, &memory, memory.range);
}

/* The start of the function around a site, or 0. */
static uint64_t function_start(const struct site *site)
{
	struct object *object = site->module->image->object;
	uint64_t bias = site->module->bias;
	const struct frame_range *frame = object_frame_at(object, site->address - bias);
	const struct symbol *symbol = frame ? NULL : object_symbol_at(object, site->address - bias);

	if (frame)
		return bias + frame->range.start;
	return symbol ? bias + symbol->address : 0;
}

/*
 * The program, or a tracer that was killed, may have written a jump that reaches over the site. The
 * site's byte can be the file's by chance, and a trap there would send that jump astray.
 */
static bool starts_an_instruction(const struct space *space, const struct site *site)
{
	uint64_t start = function_start(site), at = start;
	size_t size = site->address - start;

	if (arch.instruction_alignment > 1 || size == 0)
		return true;
	if (size > LONGEST_SWEEP)
		return false;

	AUTO_FREE uint8_t *bytes = xmalloc(size);
	if (!vm_read(&space->vm, start, bytes, size))
		return false;

	const uint8_t *file = object_view(
		site->module->image->object,
		range_shift((struct range){ start, site->address }, -site->module->bias));
	for (size_t i = 0; file && i < size; i++)
		if (is_our_patch(space, &(struct excerpt){ { start, site->address }, bytes },
				 start + i))
			bytes[i] = file[i];
	for (struct instruction instruction; at < site->address; at += instruction.size)
		if (!instruction_decode(bytes + (at - start), site->address - at, at, &instruction))
			return false;
	return true;
}

bool proof_site_may_trap(const struct space *space, const struct site *site,
			 const struct mapping *mapping, const struct excerpt *memory)
{
	const struct module *module = site->module;
	const uint8_t *now = excerpt_at(memory, site->address);
	struct range before = { site->address - PROOF_MARGIN, site->address };
	struct range after = { site->address, site->address + PROOF_MARGIN };
	bool is_in_place = proof_mapping_is_in_place(module, mapping);

	/* A trap in a shared mapping would reach the file, and every other process that runs it. */
	if (mapping->shared)
		return false;
	if (site->planted && memcmp(now, arch.trap, arch.trap_size) == 0)
		return is_in_place || is_as_in_file(space, module, memory, before) ||
		       is_as_in_file(space, module, memory, after);
	if (memcmp(now, site->original, arch.trap_size) != 0)
		return false;
	if (is_as_in_file(space, module, memory, before))
		return is_in_place || is_as_in_file(space, module, memory, after);
	return is_in_place && starts_an_instruction(space, site);
}
