/*
 * The life of a patch: it is created with its trampoline, applied over the traps, and retired by
 * putting them back. A retired one is kept, since threads may still be in its trampoline.
 */
#include "tracer/engine/jump/patch.h"

#include <string.h>

#include "base/bits.h"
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

enum { CHUNK_SIZE = 16 };

/* The patches over some bytes of code. A table with an entry for each byte would miss the cache. */
struct chunk {
	struct patch *covering[CHUNK_SIZE];
};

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
	sites_hide_traps(space, start, patch->with_jump, size);
	return memcmp(patch->with_jump, original, size) == 0 &&
	       (!patch->island ||
		holds(space, patch->island,
		      module_file_bytes(patch->module, patch->island, JUMP_SIZE), JUMP_SIZE));
}

/* The bytes have just been read, so this saves site_instruction() a system call for each site. */
static void decode_sites(const struct space *space, const struct patch *patch)
{
	for (size_t offset = 0; offset < size_of(patch); offset++) {
		struct site *site = site_at(space, patch->covered.start + offset);
		struct instruction instruction;

		if (site && !site->instruction.size &&
		    instruction_decode(patch->with_jump + offset, size_of(patch) - offset,
				       site->address, &instruction))
			site->instruction = instruction;
	}
}

/* The patch may be NULL. */
static void set_covering(struct jump_engine *engine, struct range range, struct patch *patch)
{
	for (uint64_t address = range.start; address < range.end; address++) {
		struct chunk *chunk = map_get(&engine->patch_by_address, address / CHUNK_SIZE);

		if (!chunk) {
			chunk = xcalloc(1, sizeof *chunk);
			map_put(&engine->patch_by_address, address / CHUNK_SIZE, chunk);
		}
		chunk->covering[address % CHUNK_SIZE] = patch;
	}
}

static void add_to_maps(struct jump_engine *engine, struct patch *patch)
{
	vector_push(&engine->patches, patch);
	set_covering(engine, patch->covered, patch);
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
	decode_sites(engine->space, patch);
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

/* trampoline_write() has made sure that it reaches. */
static struct jump_code island_code(const struct patch *patch)
{
	struct jump_code jump;

	jump_write_branch(patch->island, patch->trampoline.start, &jump);
	return jump;
}

static void record(struct space *space, const struct patch *patch)
{
	uint64_t start = patch->covered.start, island = patch->island;

	if (island) {
		struct jump_code jump = island_code(patch);

		undo_record_code(&space->vm.undo, CHANGE_ISLAND,
				 (struct range){ island, island + JUMP_SIZE },
				 module_file_bytes(patch->module, island, JUMP_SIZE), jump.bytes);
		copies_note_jump(&space->copies, island, start, jump.bytes, jump.size);
	}
	undo_record_code(&space->vm.undo, CHANGE_JUMP, patch->covered, patch->with_traps,
			 patch->with_jump);
	copies_note_jump(&space->copies, start, start, patch->with_jump,
			 island ? JUMP_SHORT_SIZE : JUMP_SIZE);
}

static bool write_island(const struct space *space, const struct patch *patch)
{
	struct jump_code jump = island_code(patch);

	return vm_write(&space->vm, patch->island, jump.bytes, jump.size);
}

/* The patches are in one page, and take one write after those of their islands. */
static bool write_patches(const struct space *space, struct patch *const *patches, size_t count)
{
	uint8_t bytes[SMALLEST_PAGE];
	struct range span = patches[0]->covered;

	for (size_t i = 0; i < count; i++) {
		span.start = LESSER(span.start, patches[i]->covered.start);
		span.end = GREATER(span.end, patches[i]->covered.end);
		if (patches[i]->island && !write_island(space, patches[i]))
			return false;
	}
	if (!vm_read(&space->vm, span.start, bytes, span.end - span.start))
		return false;
	for (size_t i = 0; i < count; i++)
		memcpy(bytes + (patches[i]->covered.start - span.start), patches[i]->with_jump,
		       size_of(patches[i]));
	return vm_write(&space->vm, span.start, bytes, span.end - span.start);
}

/* How many patches, from the first on, are in its page. No patch lies in two. */
static size_t count_in_page(struct patch *const *patches, size_t most)
{
	size_t count = 1;

	while (count < most && patches[count]->covered.start / SMALLEST_PAGE ==
				       patches[0]->covered.start / SMALLEST_PAGE)
		count++;
	return count;
}

/* A write that fails may have got part of the way. */
static void take_back(struct jump_engine *engine, struct patch *patch)
{
	space_undo_jump(engine->space, patch->covered.start);
	patch_forget(engine, patch);
}

static bool is_new(const struct patch *patch)
{
	return patch->module && !patch->is_applied;
}

static int compare_trampolines(const void *a, const void *b)
{
	return COMPARE((*(struct patch *const *)a)->trampoline.start,
		       (*(struct patch *const *)b)->trampoline.start);
}

/* The rescue is told of all the jumps at once, before the first is written. */
void patches_apply(struct jump_engine *engine)
{
	AUTO_VECTOR VECTOR(struct patch *) fresh = { 0 };

	vector_sort(&engine->patches, compare_trampolines);
	VECTOR_EACH(patch, &engine->patches) {
		if (is_new(*patch)) {
			record(engine->space, *patch);
			vector_push(&fresh, *patch);
		}
	}

	bool is_guarded = rescue_sync(engine->space);
	for (size_t done = 0; done < fresh.count;) {
		size_t count = count_in_page(fresh.items + done, fresh.count - done);
		bool is_written =
			is_guarded && write_patches(engine->space, fresh.items + done, count);

		for (; count > 0; count--) {
			struct patch *patch = fresh.items[done++];

			patch->is_applied = true;
			if (is_written)
				mark_sites(patch, engine->space, true);
			else
				take_back(engine, patch);
		}
	}
}

static void remove_from_maps(struct jump_engine *engine, struct patch *patch)
{
	set_covering(engine, patch->covered, NULL);
	for (size_t i = 0; patch->island && i < JUMP_SIZE; i++)
		map_remove(&engine->islands, patch->island + i);
	patch->module = NULL;
}

void patch_forget(struct jump_engine *engine, struct patch *patch)
{
	undo_forget_jump(&engine->space->vm.undo, patch->covered.start);
	undo_forget_jump(&engine->space->vm.undo, patch->island);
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
	MAP_EACH(entry, &engine->patch_by_address)
		free(entry->value);
	map_deinit(&engine->patch_by_address);
	map_deinit(&engine->islands);
}

struct patch *patch_covering(const struct jump_engine *engine, uint64_t address)
{
	const struct chunk *chunk = map_get(&engine->patch_by_address, address / CHUNK_SIZE);

	return chunk ? chunk->covering[address % CHUNK_SIZE] : NULL;
}
