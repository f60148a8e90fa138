#include "tracer/space/copy_repair.h"

#include <string.h>

#include "base/notice.h"
#include "symbols/object.h"
#include "symbols/segments.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/space/likeness.h"
#include "tracer/space/module.h"
#include "tracer/space/proof.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

void excerpt_free(struct excerpt *excerpt)
{
	free(excerpt->bytes);
}

struct excerpt copy_read_around(const struct copy_search *search, uint64_t address, size_t reach)
{
	const struct mapping *mapping = mappings_find(&search->mappings, address);

	if (!mapping || !mapping->executable)
		return (struct excerpt){ 0 };

	struct range range = { address - LESSER(address - mapping->range.start, reach),
			       address + LESSER(mapping->range.end - address, reach) };
	struct excerpt excerpt = { range, xmalloc(range.end - range.start) };
	if (!vm_read(&search->space->vm, range.start, excerpt.bytes, range.end - range.start))
		excerpt.range = (struct range){ 0 };
	return excerpt;
}

/* Code that is never writable and executable at once may have a second mapping for writing. */
static uint64_t writable_alias(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *code = mappings_find(mappings, address);
	uint64_t file_offset = code->file_offset + (address - code->range.start);

	VECTOR_EACH(other, mappings) {
		uint64_t alias = other->range.start + (file_offset - other->file_offset);

		if (code->shared && other->shared && other->writable &&
		    other->inode == code->inode && other->device == code->device &&
		    range_contains(other->range, alias))
			return alias;
	}
	return address;
}

/* Other threads may have run into the patch already. They get their signals after the repair. */
static bool erase_patch(struct copy_search *search, uint64_t original, size_t size)
{
	struct space *space = search->space;
	uint64_t offset = search->best.offset, address = original + offset;
	const struct written_jump *jump =
		size > arch.trap_size ? map_get(&space->copies.jumps, original) : NULL;
	const uint8_t *code = module_file_bytes(search->best.module, original, size);

	if (site_at(space, address) || undo_jump_covers(&space->vm.undo, address))
		return true;
	if (!code || !vm_write(&space->vm, writable_alias(&search->mappings, address), code, size))
		return false;
	map_put(&space->copies.repaired,
		jump ? written_jump_target(jump) + offset : address + arch.trap_pc_advance,
		(void *)(uintptr_t)((jump ? jump->origin : original) + offset));
	return true;
}

bool copy_repair(struct copy_search *search, const struct excerpt *copy)
{
	struct space *space = search->space;
	struct likeness *best = &search->best;
	bool is_repaired = true;

	*best = likeness_measure(space, copy, search->original + best->offset, search->original);
	for (uint64_t at = best->extent.start; at < best->extent.end;) {
		size_t size = likeness_patch_at(space, copy, best->offset, at);

		is_repaired &= size == 0 || erase_patch(search, at, size);
		at += GREATER(size, arch.trap_size);
	}

	const struct symbol *symbol = object_symbol_at(best->module->image->object,
						       search->original - best->module->bias);
	notice(space->spaces->notices, "the program has made a copy of %s`%s, %s",
	       best->module->image->name, symbol ? symbol->name : "?",
	       is_repaired ? "in which no probes fire"
			   : "from which our patches cannot be taken out: restart it");
	return is_repaired;
}

/* What the file of a module has at a place in any mapping of it, or NULL. */
static const uint8_t *mapped_file_bytes(const struct copy_search *search, uint64_t address,
					size_t size)
{
	const struct mapping *mapping = mappings_find(&search->mappings, address);
	uint64_t file_offset = mapping->file_offset + (address - mapping->range.start);
	struct segment segment;

	VECTOR_EACH(module, &search->space->modules) {
		const struct object *object = (*module)->image->object;

		if (!mapping->inode || (*module)->image->inode != mapping->inode)
			continue;
		for (size_t i = 0; object_loadable_segment(object, i, &segment); i++) {
			uint64_t linked = segment.range.start + (file_offset - segment.file_offset);

			if (range_contains(segment.range, linked))
				return object_view(object, (struct range){ linked, linked + size });
		}
	}
	return NULL;
}

/* A file has traps and jumps of its own, and the code around one can be like that at a site. */
static bool is_from_file(const struct copy_search *search, const struct excerpt *copy,
			 uint64_t address, uint64_t original)
{
	size_t size = likeness_patch_at(search->space, copy, address - original, original);
	const uint8_t *file = size ? mapped_file_bytes(search, address, size) : NULL;

	return file && memcmp(file, excerpt_at(copy, address), size) == 0;
}

/* Two functions may differ in nothing but the bytes under their traps. */
void copy_consider(struct copy_search *search, const struct excerpt *copy, uint64_t address,
		   uint64_t original, enum evidence needed)
{
	if (is_from_file(search, copy, address, original))
		return;

	struct likeness new = likeness_measure(search->space, copy, address, original);
	const struct likeness *best = &search->best;
	uint64_t size = new.extent.end - new.extent.start;
	uint64_t best_size = best->extent.end - best->extent.start;

	if ((new.evidence < (new.is_whole ? needed / 2 : needed) && !new.is_detour) ||
	    size < best_size)
		return;
	if (size > best_size) {
		search->best = new;
		search->original = original;
		search->is_ambiguous = false;
	} else if (memcmp(module_file_bytes(new.module, original, arch.trap_size),
			  module_file_bytes(best->module, search->original, arch.trap_size),
			  arch.trap_size) != 0) {
		search->is_ambiguous = true;
	}
}
