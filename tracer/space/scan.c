/*
 * Modules are found in /proc/PID/maps, not in the dynamic linker's lists: the kernel's word cannot
 * be corrupted by the target, and covers static programs and every link-map namespace alike.
 */
#include <errno.h>

#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "symbols/object.h"
#include "symbols/segments.h"
#include "tracer/image/image.h"
#include "tracer/os/descriptors.h"
#include "tracer/os/procfs.h"
#include "tracer/space/birth.h"
#include "tracer/space/loader.h"
#include "tracer/space/module.h"
#include "tracer/space/proof.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

/*
 * Any mapping of it will do, as some programs move their code and data into anonymous huge pages.
 */
static bool is_still_mapped(const struct space *space, const struct module *module,
			    const struct mappings *mappings)
{
	VECTOR_EACH(mapping, mappings)
		if (range_contains(module->range, mapping->range.start) &&
		    proof_mapping_is_in_place(module, mapping))
			return true;
	return proof_code_is_present(space, module);
}

static void drop_unmapped_modules(struct space *space, const struct mappings *mappings)
{
	for (size_t i = space->modules.count; i-- > 0;) {
		struct module *module = space->modules.items[i];

		if (is_still_mapped(space, module, mappings))
			continue;

		/* A child forked while it was there needs its copy of the sites. */
		if (module->sites.count && vm_live_thread(&space->vm))
			birth_adopt_all_early(vm_live_thread(&space->vm));
		space_drop_module(space, module);
		rescue_sync(space);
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

static struct module describe_module(struct image *image, uint64_t bias)
{
	struct range span = object_span(image->object);

	return (struct module){ .image = image,
				.bias = bias,
				.range = { align_down(bias + span.start, 4096), bias + span.end },
				.is_vdso = image->inode == 0 };
}

/* The file that exec has run needs no proof of being loaded: the kernel has mapped it. */
static bool is_loaded(const struct space *space, const struct module *module,
		      const struct mappings *mappings)
{
	const struct object *object = module->image->object;

	if (module->bias && object_has_fixed_address(object))
		return false;
	return module->bias + object_entry_point(object) == space->vm.entry_address ||
	       proof_module_is_loaded(module, mappings);
}

/* A page of the file can belong to two segments, and each would put the file at another address. */
static bool locate_module(const struct space *space, struct image *image,
			  const struct mappings *mappings, const struct mapping *mapping,
			  struct module *out)
{
	struct segment segment;

	for (size_t i = 0; object_loadable_segment(image->object, i, &segment); i++) {
		*out = describe_module(image, (mapping->range.start - mapping->file_offset) -
						      (segment.range.start - segment.file_offset));
		if (proof_mapping_is_in_place(out, mapping) && is_loaded(space, out, mappings))
			return true;
	}
	return false;
}

static void add_module(struct process *process, pid_t tid, const struct mappings *mappings,
		       const struct mapping *mapping)
{
	struct space *space = process_space(process);
	struct image *image;
	struct module found;
	AUTO_ERROR struct error *error =
		image_of_mapping(&space->spaces->images, tid, mappings, mapping, &image);

	/* Traps are not safe in a process unless all of its code has its hooks. */
	if (error && error->errno_value == EMFILE && process_is_traced(process))
		process_release_because(process, DESCRIPTORS_ADVICE);
	else if (error && mapping->executable)
		notice(space->spaces->notices, "%s has no probes: %s", mapping->path,
		       error->message);
	if (!image || !locate_module(space, image, mappings, mapping, &found))
		return;

	struct module *module = xmalloc(sizeof *module);
	*module = found;
	module->relocated = is_sealed(module, mappings);
	loader_identify_module(space, module);
	vector_push(&space->modules, module);
}

static bool is_nameless_code(const struct mappings *all, const struct mapping *mapping)
{
	return mapping >= all->items && mapping < all->items + all->count && mapping->executable &&
	       (mapping->inode == 0 || mapping->deleted);
}

/* Code that has been moved into anonymous memory is found by the rest of its file, beside it. */
static bool may_be_module(const struct mappings *all, const struct mapping *mapping)
{
	if (mapping->shared || mapping->inode == 0)
		return text_equal(mapping->path, "[vdso]");
	return mapping->executable ||
	       (mapping > all->items && is_nameless_code(all, mapping - 1)) ||
	       is_nameless_code(all, mapping + 1);
}

/* A mapping that merely fills a gap between the segments of a module is no part of it. */
static bool is_part_of_a_module(const struct space *space, const struct mapping *mapping)
{
	const struct module *module = space_module_at(space, mapping->range.start);
	size_t size;

	return module &&
	       (module->image->inode == mapping->inode ||
		object_bytes(module->image->object, mapping->range.start - module->bias, &size));
}

void space_scan_process(struct process *process, pid_t tid)
{
	struct space *space = process_space(process);
	AUTO_MAPPINGS struct mappings mappings = { 0 };

	if (!procfs_mappings(tid, &mappings))
		return;
	drop_unmapped_modules(space, &mappings);
	VECTOR_EACH(mapping, &mappings)
		if (may_be_module(&mappings, mapping) && !is_part_of_a_module(space, mapping))
			add_module(process, tid, &mappings, mapping);
	loader_identify_program(space);
}

void space_scan(struct thread *thread)
{
	space_scan_process(thread->process, thread->tid);
}
