/*
 * Modules are found in /proc/PID/maps, not in the dynamic linker's lists: the kernel's word cannot
 * be corrupted by the target, and covers static programs and every link-map namespace alike.
 */
#include "base/error.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/control/lifecycle.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/jump/slab.h"
#include "tracer/procfs.h"
#include "tracer/space/image.h"
#include "tracer/space/space.h"

/* Any part will do, as some programs move their own code into anonymous huge pages. */
static bool is_still_mapped(const struct module *module, const struct mappings *mappings)
{
	VECTOR_EACH(mapping, mappings) {
		uint64_t bias;

		if (!range_contains(module->range, mapping->range.start) ||
		    mapping->inode != module->image->inode ||
		    mapping->device != module->image->device)
			continue;
		if (!mapping->executable ||
		    (object_bias(module->image->object, mapping->range.start, mapping->file_offset,
				 &bias) &&
		     bias == module->bias))
			return true;
	}
	return false;
}

static void drop_unmapped_modules(struct thread *thread, const struct mappings *mappings)
{
	struct space *space = thread->process->space;

	for (size_t i = space->modules.count; i-- > 0;) {
		struct module *module = space->modules.items[i];

		if (is_still_mapped(module, mappings))
			continue;

		/* A child forked while it was there needs its copy of the sites. */
		if (module->sites.count)
			lifecycle_adopt_all_early(thread);
		space_drop_module(space, module);
	}
}

/* The last step of relocating a module is to make its table of addresses read-only. */
static bool is_sealed(const struct module *module, const struct mappings *mappings)
{
	struct range table;

	if (module->is_vdso)
		return true;
	if (!object_section(module->image->object, ".got", &table))
		return false;

	const struct mapping *mapping = mappings_find(mappings, module->bias + table.start);
	return mapping && !mapping->writable && mapping->inode == module->image->inode;
}

static struct module *create_module(const struct space *space, struct image *image, uint64_t bias)
{
	struct module *module = xmalloc(sizeof *module);
	struct range span = object_span(image->object);
	struct range range = { align_down(bias + span.start, 4096), bias + span.end };

	*module = (struct module){
		.image = image,
		.bias = bias,
		.range = range,
		.is_executable = range_contains(range, space->executable_address),
		.is_interpreter = range_contains(range, space->interpreter_address),
		.is_vdso = image->inode == 0,
	};
	return module;
}

static void add_module(struct thread *thread, const struct mappings *mappings,
		       const struct mapping *mapping)
{
	struct space *space = thread->process->space;
	struct image *image;
	uint64_t bias;
	AUTO_ERROR struct error *error =
		image_of_mapping(thread->tracer, thread->tid, mappings, mapping, &image);

	if (error)
		tracer_notice(thread->tracer, "%s has no probes: %s", mapping->path,
			      error->message);
	if (!image ||
	    !object_bias(image->object, mapping->range.start, mapping->file_offset, &bias))
		return;

	struct module *module = create_module(space, image, bias);
	module->relocated = is_sealed(module, mappings);
	vector_push(&space->modules, module);
}

/* A trap in a shared mapping would reach the file, and every other process that runs it. */
static bool may_be_module(const struct mapping *mapping)
{
	return mapping->executable && !mapping->shared &&
	       (mapping->inode != 0 || text_equal(mapping->path, "[vdso]"));
}

/* Not if it merely fills a gap between a module's segments. */
static bool is_part_of_a_module(const struct space *space, const struct mapping *mapping)
{
	const struct module *module = space_module_at(space, mapping->range.start);
	size_t size;

	return module &&
	       (module->image->inode == mapping->inode ||
		object_bytes(module->image->object, mapping->range.start - module->bias, &size));
}

static bool has_slab(const struct mappings *mappings)
{
	VECTOR_EACH(mapping, mappings)
		if (text_starts_with(mapping->path, "/memfd:" SLAB_FILE_NAME))
			return true;
	return false;
}

void space_scan(struct thread *thread)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };

	if (!procfs_mappings(thread->tid, &mappings))
		return;
	if (!thread->process->space->prepared)
		thread->process->space->has_stale_jumps = has_slab(&mappings);
	drop_unmapped_modules(thread, &mappings);
	VECTOR_EACH(mapping, &mappings)
		if (may_be_module(mapping) && !is_part_of_a_module(thread->process->space, mapping))
			add_module(thread, &mappings, mapping);
}
