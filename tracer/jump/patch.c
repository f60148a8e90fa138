/*
 * For a function whose entry and return are both probed, and which is short enough for one window:
 *
 *	before            after             trampoline
 *	lea  1(%rdi),%eax jmp trampoline    call-out for the entry      first stage
 *	ret                                 lea  1(%rdi),%eax
 *	                                    call-out for the return     second stage
 *	                                    ret
 *	                                    jmp  back                   last stage
 */
#include "tracer/jump/patch.h"

#include <string.h>

#include "symbols/object.h"
#include "tracer/control/lifecycle.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/jump/engine.h"
#include "tracer/jump/publish.h"
#include "tracer/jump/window.h"
#include "tracer/space/image.h"
#include "tracer/space/memory.h"
#include "tracer/space/space.h"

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

static const uint8_t *code_in_file(const struct patch *patch)
{
	uint64_t linked = patch->covered.start - patch->module->bias;

	return object_view(patch->module->image->object,
			   (struct range){ linked, linked + size_of(patch) });
}

/* The survey's word holds only for code that is as the file has it. */
static bool read_code(const struct space *space, struct patch *patch)
{
	uint64_t start = patch->covered.start;
	size_t size = size_of(patch);
	const uint8_t *original = code_in_file(patch);

	patch->with_traps = xmalloc(size);
	patch->with_jump = xmalloc(size);
	if (!original || !memory_peek(space->memory_fd, start, patch->with_traps, size))
		return false;
	memcpy(patch->with_jump, patch->with_traps, size);
	for (size_t offset = 0; offset < size; offset++) {
		const struct site *site = site_at(space, start + offset);

		if (site)
			memcpy(patch->with_jump + offset, site->original, arch.trap_size);
	}
	return memcmp(patch->with_jump, original, size) == 0;
}

static struct site *site_of_stage(const struct engine *engine, const struct patch *patch,
				  uint64_t address)
{
	return range_contains(patch->covered, address) ? map_get(&engine->space->sites, address)
						       : NULL;
}

/* Plans come first, for they go into the annexes too and a trampoline has to be in one piece. */
static void plan_stages(struct engine *engine, const struct plan_program *program,
			struct patch *patch, const struct window *window, uint64_t *plans)
{
	uint64_t address = window->covered.start;

	for (size_t i = window->first; i <= window->end; i++) {
		struct site *site = site_of_stage(engine, patch, address);
		struct stage stage = { .address = address };

		if (site)
			site_instruction(engine->space, site); /* while it can still be read */
		for (size_t k = 0; site && k < site->triggers.count; k++)
			vector_push(&stage.triggers, site->triggers.items[k]);
		plans[patch->stages.count] = site ? publish_plan(engine, program, site) : 0;
		vector_push(&patch->stages, stage);
		address += i < window->end ? window->stretch.instructions[i].size : 0;
	}
}

/* The survey decoded it at its address as linked. */
static bool move_instruction(const struct instruction *linked, const struct stage *stage,
			     struct jump_code *code)
{
	struct instruction instruction;

	return instruction_decode(linked->bytes, linked->size, stage->address, &instruction) &&
	       jump_write_moved(stage->resume, &instruction, code);
}

static bool write_stage(struct annex *annex, struct stage *stage, uint64_t plan,
			const struct instruction *displaced)
{
	struct jump_code code;

	stage->callout = annex_next(annex);
	if (plan) {
		jump_write_callout(plan, &code);
		buffer_append(&annex->pending, code.bytes, code.size);
	}
	stage->resume = annex_next(annex);
	if (displaced ? !move_instruction(displaced, stage, &code)
		      : !jump_write_branch(stage->resume, stage->address, &code))
		return false;
	buffer_append(&annex->pending, code.bytes, code.size);
	return true;
}

static bool write_trampoline(struct engine *engine, struct patch *patch,
			     const struct window *window, const uint64_t *plans)
{
	size_t count = patch->stages.count;
	struct annex *annex = annex_with_room(&engine->annexes, patch->covered.start,
					      count * 2 * JUMP_LONGEST_CODE);
	struct jump_code jump;

	if (!annex)
		return false;
	patch->trampoline.start = annex_next(annex);
	for (size_t i = 0; i < count; i++)
		if (!write_stage(annex, &patch->stages.items[i], plans[i],
				 i + 1 < count ? &window->stretch.instructions[window->first + i]
					       : NULL))
			return false;
	patch->trampoline.end = annex_next(annex);
	if (!jump_write_branch(patch->covered.start, patch->trampoline.start, &jump))
		return false;
	memcpy(patch->with_jump, jump.bytes, jump.size);
	return true;
}

static void enter(struct engine *engine, struct patch *patch)
{
	vector_push(&engine->patches, patch);
	for (uint64_t address = patch->covered.start; address < patch->covered.end; address++)
		map_put(&engine->patch_by_address, address, patch);
}

const char *patch_create(struct engine *engine, const struct plan_program *program,
			 const struct module *module, const struct window *window)
{
	uint64_t plans[COUNT_OF(window->stretch.instructions) + 1];
	struct patch *patch = xmalloc(sizeof *patch);

	*patch = (struct patch){ .module = module, .covered = window->covered };
	for (uint64_t address = window->covered.start; address < window->covered.end; address++)
		if (patch_covering(engine, address))
			patch_retire(engine, patch_covering(engine, address));
	if (!read_code(engine->space, patch)) {
		destroy(patch);
		return "its code in memory is not that of the file";
	}
	plan_stages(engine, program, patch, window, plans);
	if (!write_trampoline(engine, patch, window, plans)) {
		destroy(patch);
		return "no memory for a trampoline is within reach";
	}
	enter(engine, patch);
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
			site->hits = 0;
		}
		if (site && jump)
			stats_note_jump(space->engine, site);
	}
}

/* A crash between the two steps leaves bytes that patch_retire() knows what to do with. */
static void apply(struct engine *engine, struct patch *patch)
{
	patch->is_applied = true;
	if (memory_poke(engine->space->memory_fd, patch->covered.start, patch->with_jump,
			size_of(patch)))
		mark_sites(patch, engine->space, true);
	else
		patch_forget(engine, patch);
}

static int compare_trampolines(const void *a, const void *b)
{
	return COMPARE((*(struct patch *const *)a)->trampoline.start,
		       (*(struct patch *const *)b)->trampoline.start);
}

void patches_apply(struct engine *engine)
{
	vector_sort(&engine->patches, compare_trampolines);
	VECTOR_EACH(patch, &engine->patches)
		if ((*patch)->module && !(*patch)->is_applied)
			apply(engine, *patch);
}

/* The program may have changed its own code since. */
static void overwrite_jump(const struct patch *patch, struct space *space, const uint8_t *code)
{
	uint8_t now[JUMP_SIZE];

	if (memory_peek(space->memory_fd, patch->covered.start, now, sizeof now) &&
	    memcmp(now, patch->with_jump, sizeof now) == 0)
		memory_poke(space->memory_fd, patch->covered.start, code, size_of(patch));
}

void patch_erase_from(const struct patch *patch, struct space *child)
{
	overwrite_jump(patch, child, code_in_file(patch));
}

void patch_forget(struct engine *engine, struct patch *patch)
{
	for (uint64_t address = patch->covered.start; address < patch->covered.end; address++)
		map_remove(&engine->patch_by_address, address);
	patch->module = NULL;
}

void patch_retire(struct engine *engine, struct patch *patch)
{
	if (!patch->module)
		return;
	if (patch->is_applied) {
		overwrite_jump(patch, engine->space, patch->with_traps);
		mark_sites(patch, engine->space, false);
	}
	patch_forget(engine, patch);
	VECTOR_EACH(stage, &patch->stages)
		if (stage->triggers.count)
			promote_reconsider(engine, stage->address);
}

/* Five bytes cannot be changed under a running thread, nor behind the back of a forked child. */
void patch_retire_while_running(struct engine *engine, struct patch *patch)
{
	struct thread *thread = space_live_thread(engine->space);

	if (thread && patch->module)
		lifecycle_adopt_all_early(thread);
	patch_retire(engine, patch);
}

static void copy_stage(struct engine *engine, struct patch *patch, const struct stage *original,
		       const struct space *parents)
{
	struct stage stage = { original->address, original->callout, original->resume, { 0 } };
	struct site *site = site_of_stage(engine, patch, stage.address);

	VECTOR_EACH(trigger, &original->triggers)
		vector_push(&stage.triggers, *trigger);
	vector_push(&patch->stages, stage);
	if (site)
		site->instruction =
			((const struct site *)map_get(&parents->sites, stage.address))->instruction;
}

static void copy_patch(struct engine *engine, const struct patch *original,
		       const struct space *parents)
{
	struct patch *patch = xmalloc(sizeof *patch);
	size_t size = size_of(original);

	*patch = (struct patch){
		.module = space_module_at(engine->space, original->covered.start),
		.covered = original->covered,
		.trampoline = original->trampoline,
		.with_traps = memcpy(xmalloc(size), original->with_traps, size),
		.with_jump = memcpy(xmalloc(size), original->with_jump, size),
		.is_applied = true,
	};
	VECTOR_EACH(stage, &original->stages)
		copy_stage(engine, patch, stage, parents);
	enter(engine, patch);
	mark_sites(patch, engine->space, true);
}

void patches_copy(struct engine *copy, const struct engine *original)
{
	VECTOR_EACH(patch, &original->patches)
		if ((*patch)->module && (*patch)->is_applied)
			copy_patch(copy, *patch, original->space);
}

void patches_destroy(struct engine *engine)
{
	VECTOR_EACH(patch, &engine->patches)
		destroy(*patch);
	vector_deinit(&engine->patches);
	map_deinit(&engine->patch_by_address);
	engine->patch_by_address = (struct map){ 0 };
}

struct patch *patch_covering(const struct engine *engine, uint64_t address)
{
	return map_get(&engine->patch_by_address, address);
}

static int compare_with_trampoline(const void *key, const void *item)
{
	uint64_t pc = *(const uint64_t *)key;
	struct range trampoline = (*(struct patch *const *)item)->trampoline;

	return range_contains(trampoline, pc) ? 0 : COMPARE(pc, trampoline.start);
}

struct patch *patch_running_at(const struct engine *engine, uint64_t pc)
{
	struct patch **found = engine->patches.count == 0
				       ? NULL
				       : bsearch(&pc, engine->patches.items, engine->patches.count,
						 sizeof *found, compare_with_trampoline);

	return found ? *found : NULL;
}

const struct stage *patch_stage_at(const struct patch *patch, uint64_t pc)
{
	const struct stage *stage = &vector_last(&patch->stages);

	while (stage->callout > pc)
		stage--;
	return stage;
}

/* Hooks run whenever their instruction is about to, so the one before a system call runs again. */
void patches_admit(const struct engine *engine, struct thread *thread)
{
	const struct slots *slots = &engine->space->slots;
	struct position now = thread_position(thread);
	struct position own = { slots_true_pc(slots, now.pc), now.sp };
	const struct patch *patch = patch_covering(engine, own.pc);
	bool has_fired =
		slots_pc_is_at_start(slots, now.pc) || position_equal(own, thread->fired_at);

	if (!patch || (own.pc == patch->covered.start && !has_fired))
		return;
	VECTOR_EACH(stage, &patch->stages) {
		bool is_last = stage == &vector_last(&patch->stages);

		if (stage->address == own.pc)
			thread_set_pc(thread,
				      has_fired && !is_last ? stage->resume : stage->callout);
	}
	thread->fired_at = (struct position){ 0 };
}

void patch_dismiss(const struct patch *patch, struct thread *thread)
{
	uint64_t pc = thread_position(thread).pc;
	const struct stage *stage = patch_stage_at(patch, pc);

	thread_set_pc(thread, stage->address);
	if (stage->triggers.count && pc >= stage->resume)
		thread->fired_at = thread_position(thread);
}
