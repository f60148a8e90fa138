/*
 * The life of a patch: it is created with its trampoline, applied over the traps, and retired by
 * putting them back. A retired one is kept, since threads may still be in its trampoline.
 */
#include "tracer/engine/jump/patch.h"

#include <string.h>

#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/jump/window.h"
#include "tracer/engine/state.h"
#include "tracer/space/birth.h"
#include "tracer/space/copies.h"
#include "tracer/space/module.h"
#include "tracer/space/restore.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

static size_t size_of(const struct patch *patch)
{
	return patch->covered.end - patch->covered.start;
}

static void destroy(struct patch *patch)
{
	VECTOR_EACH(stage, &patch->stages)
		vector_deinit(&stage->triggers);
	vector_deinit(&patch->stages);
	free(patch->with_traps);
	free(patch->with_jump);
	free(patch);
}

static bool holds(const struct space *space, uint64_t address, const uint8_t *code, size_t size)
{
	uint8_t now[JUMP_SIZE];

	return code && vm_read(&space->vm, address, now, size) && memcmp(now, code, size) == 0;
}

/* What the survey of the file says about branches holds only if the code is still the file's. */
static bool read_code(const struct space *space, struct patch *patch)
{
	uint64_t start = patch->covered.start;
	size_t size = size_of(patch);
	const uint8_t *original = module_file_bytes(patch->module, start, size);

	patch->with_traps = xmalloc(size);
	patch->with_jump = xmalloc(size);
	if (!original || !vm_read(&space->vm, start, patch->with_traps, size))
		return false;
	memcpy(patch->with_jump, patch->with_traps, size);
	for (size_t offset = 0; offset < size; offset++) {
		const struct site *site = site_at(space, start + offset);

		if (site)
			memcpy(patch->with_jump + offset, site->original, arch.trap_size);
	}
	return memcmp(patch->with_jump, original, size) == 0 &&
	       (!patch->island ||
		holds(space, patch->island,
		      module_file_bytes(patch->module, patch->island, JUMP_SIZE), JUMP_SIZE));
}

static void add_to_maps(struct jump_engine *engine, struct patch *patch)
{
	vector_push(&engine->patches, patch);
	for (uint64_t address = patch->covered.start; address < patch->covered.end; address++)
		map_put(&engine->patch_by_address, address, patch);
	for (size_t i = 0; patch->island && i < JUMP_SIZE; i++)
		map_put(&engine->islands, patch->island + i, patch);
}

const char *patch_create(struct jump_engine *engine, const struct plan_program *program,
			 const struct module *module, const struct window *window)
{
	struct patch *patch = xmalloc(sizeof *patch);

	*patch = (struct patch){ .module = module,
				 .covered = window->covered,
				 .island = window->island };
	for (uint64_t address = window->covered.start; address < window->covered.end; address++)
		if (patch_covering(engine, address))
			patch_retire(engine, patch_covering(engine, address));
	if (!read_code(engine->space, patch)) {
		destroy(patch);
		return "its code in memory is not that of the file";
	}
	if (!trampoline_write(engine, program, patch, window)) {
		destroy(patch);
		return "no memory for a trampoline is within reach";
	}
	add_to_maps(engine, patch);
	return NULL;
}

static void mark_sites(const struct patch *patch, struct space *space, bool jump)
{
	VECTOR_EACH(stage, &patch->stages) {
		struct site *site =
			stage->triggers.count ? map_get(&space->sites, stage->address) : NULL;

		if (site) {
			site->jumps = jump;
			site->planted = !jump;
			engine_site(site)->hits = 0;
		}
		if (site && jump)
			stats_note_jump(jump_engine_of(space), site);
	}
}

static bool write_island(struct space *space, const struct patch *patch)
{
	struct range range = { patch->island, patch->island + JUMP_SIZE };
	struct jump_code jump;

	if (!patch->island)
		return true;
	if (!jump_write_branch(patch->island, patch->trampoline.start, &jump))
		return false;
	undo_record_code(&space->undo, CHANGE_ISLAND, range,
			 module_file_bytes(patch->module, patch->island, JUMP_SIZE), jump.bytes);
	copies_note_jump(&space->copies, patch->island, patch->covered.start, jump.bytes,
			 jump.size);
	return vm_write(&space->vm, patch->island, jump.bytes, jump.size);
}

static bool write_jump(struct space *space, const struct patch *patch)
{
	uint64_t start = patch->covered.start;

	undo_record_code(&space->undo, CHANGE_JUMP, patch->covered, patch->with_traps,
			 patch->with_jump);
	copies_note_jump(&space->copies, start, start, patch->with_jump,
			 patch->island ? JUMP_SHORT_SIZE : JUMP_SIZE);
	return vm_write(&space->vm, start, patch->with_jump, size_of(patch));
}

static void apply(struct jump_engine *engine, struct patch *patch)
{
	patch->is_applied = true;
	if (write_island(engine->space, patch) && write_jump(engine->space, patch))
		mark_sites(patch, engine->space, true);
	else
		patch_forget(engine, patch);
}

static int compare_trampolines(const void *a, const void *b)
{
	return COMPARE((*(struct patch *const *)a)->trampoline.start,
		       (*(struct patch *const *)b)->trampoline.start);
}

void patches_apply(struct jump_engine *engine)
{
	vector_sort(&engine->patches, compare_trampolines);
	VECTOR_EACH(patch, &engine->patches)
		if ((*patch)->module && !(*patch)->is_applied)
			apply(engine, *patch);
}

static void remove_from_maps(struct jump_engine *engine, struct patch *patch)
{
	for (uint64_t address = patch->covered.start; address < patch->covered.end; address++)
		map_remove(&engine->patch_by_address, address);
	for (size_t i = 0; patch->island && i < JUMP_SIZE; i++)
		map_remove(&engine->islands, patch->island + i);
	patch->module = NULL;
}

void patch_forget(struct jump_engine *engine, struct patch *patch)
{
	undo_forget_jump(&engine->space->undo, patch->covered.start);
	undo_forget_jump(&engine->space->undo, patch->island);
	remove_from_maps(engine, patch);
}

void patch_retire(struct jump_engine *engine, struct patch *patch)
{
	if (!patch->module)
		return;
	if (patch->is_applied) {
		space_undo_jump(engine->space, patch->covered.start);
		mark_sites(patch, engine->space, false);
	}
	remove_from_maps(engine, patch);
	VECTOR_EACH(stage, &patch->stages)
		if (stage->triggers.count)
			promote_reconsider(engine, stage->address);
}

/* Five bytes cannot be changed under a running thread, nor behind the back of a forked child. */
void patch_retire_while_running(struct jump_engine *engine, struct patch *patch)
{
	struct thread *thread = vm_live_thread(&engine->space->vm);

	if (thread && patch->module)
		birth_adopt_all_early(thread);

	AUTO_VECTOR struct thread_list threads = jump_threads(engine);
	VECTOR_EACH(each, &threads)
		if (patch->island && !thread_is_running(*each))
			trampoline_enter_from_island(engine, *each);
	patch_retire(engine, patch);
}

static void copy_patch(struct jump_engine *engine, const struct patch *original,
		       const struct space *parents)
{
	struct patch *patch = xmalloc(sizeof *patch);

	*patch = (struct patch){
		.module = space_module_at(engine->space, original->covered.start),
		.covered = original->covered,
		.trampoline = original->trampoline,
		.island = original->island,
		.is_applied = true,
	};
	trampoline_copy(engine, patch, original, parents);
	add_to_maps(engine, patch);
	mark_sites(patch, engine->space, true);
}

void patches_copy(struct jump_engine *copy, const struct jump_engine *original)
{
	VECTOR_EACH(patch, &original->patches)
		if ((*patch)->module && (*patch)->is_applied)
			copy_patch(copy, *patch, original->space);
}

void patches_destroy(struct jump_engine *engine)
{
	VECTOR_EACH(patch, &engine->patches)
		destroy(*patch);
	vector_deinit(&engine->patches);
	map_deinit(&engine->patch_by_address);
	map_deinit(&engine->islands);
}

struct patch *patch_covering(const struct jump_engine *engine, uint64_t address)
{
	return map_get(&engine->patch_by_address, address);
}
