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
#include "tracer/engine/jump/trampoline.h"

#include <string.h>
#include <sys/syscall.h>

#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/liveness.h"
#include "tracer/engine/jump/native.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/publish.h"
#include "tracer/engine/jump/window.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/slots.h"
#include "tracer/task/thread.h"

/* What a stage's call-out calls, and with what. Both are 0 if it has none. */
struct callout_target {
	uint64_t entry, plan;
};

static struct site *site_of_stage(const struct jump_engine *engine, const struct patch *patch,
				  uint64_t address)
{
	return range_contains(patch->covered, address) ? map_get(&engine->space->sites, address)
						       : NULL;
}

/*
 * Plans come first, since they go into the code arenas too and a trampoline must be in one piece.
 */
static void plan_stages(struct jump_engine *engine, const struct plan_program *program,
			struct patch *patch, const struct window *window,
			struct callout_target *callees)
{
	uint64_t address = window->covered.start;

	for (size_t i = window->first; i <= window->end; i++) {
		struct site *site = site_of_stage(engine, patch, address);
		struct stage stage = { .address = address };

		if (site)
			site_instruction(engine->space, site); /* while it can still be read */
		for (size_t k = 0; site && k < site_triggers(site)->count; k++)
			vector_push(&stage.triggers, site_triggers(site)->items[k]);
		if (site)
			callees[patch->stages.count] =
				(struct callout_target){ native_entry(engine, site),
							 publish_plan(engine, program, site) };
		vector_push(&patch->stages, stage);
		address += i < window->end ? window->block.instructions[i].size : 0;
	}
}

/* The survey decoded the instruction at its address as linked, so it is decoded again. */
static bool move_instruction(const struct instruction *linked, const struct stage *stage,
			     struct jump_code *code)
{
	struct instruction instruction;

	return instruction_decode(linked->bytes, linked->size, stage->address, &instruction) &&
	       jump_write_moved(stage->resume, &instruction, code);
}

void trampoline_arm_rescue_trap(struct space *space, uint64_t address, uint8_t *code)
{
	struct range range = { address, address + arch.trap_size };

	if (!space->vm.rescue.address)
		return;
	undo_record_code(&space->vm.undo, CHANGE_RESCUE_TRAP, range, code, arch.trap);
	memcpy(code, arch.trap, arch.trap_size);
}

static bool write_stage(struct space *space, struct code_arena *arena, struct stage *stage,
			struct callout_target callee, const struct instruction *displaced)
{
	struct jump_code code;

	stage->callout = code_arena_next(arena);
	if (callee.plan) {
		size_t rescue_trap =
			jump_write_callout(callee.entry, callee.plan, liveness_bit(), &code);

		trampoline_arm_rescue_trap(space, stage->callout + rescue_trap,
					   code.bytes + rescue_trap);
		buffer_append(&arena->pending, code.bytes, code.size);
	}
	stage->resume = code_arena_next(arena);
	stage->is_call = displaced && displaced->flow == FLOW_CALL;
	if (displaced ? !move_instruction(displaced, stage, &code)
		      : !jump_write_branch(stage->resume, stage->address, &code))
		return false;
	buffer_append(&arena->pending, code.bytes, code.size);
	return true;
}

bool trampoline_write(struct jump_engine *engine, const struct plan_program *program,
		      struct patch *patch, const struct window *window)
{
	struct callout_target callees[COUNT_OF(window->block.instructions) + 1] = { 0 };

	plan_stages(engine, program, patch, window, callees);

	size_t count = patch->stages.count;
	struct code_arena *arena = code_arena_with_room(&engine->arenas, patch->covered.start,
							count * 2 * JUMP_LONGEST_CODE);
	struct jump_code jump;

	if (!arena)
		return false;
	patch->trampoline.start = code_arena_next(arena);
	for (size_t i = 0; i < count; i++)
		if (!write_stage(engine->space, arena, &patch->stages.items[i], callees[i],
				 i + 1 < count ? &window->block.instructions[window->first + i]
					       : NULL))
			return false;
	patch->trampoline.end = code_arena_next(arena);
	if (!jump_write_branch(patch->island ? patch->island : patch->covered.start,
			       patch->trampoline.start, &jump))
		return false;
	if (patch->island)
		jump_write_short_branch(patch->covered.start, patch->island, &jump);
	memcpy(patch->with_jump, jump.bytes, jump.size);
	return true;
}

static void copy_stage(struct jump_engine *engine, struct patch *patch,
		       const struct stage *original, const struct space *parents)
{
	struct stage stage = { original->address, original->callout, original->resume,
			       .is_call = original->is_call };
	struct site *site = site_of_stage(engine, patch, stage.address);

	VECTOR_EACH(trigger, &original->triggers)
		vector_push(&stage.triggers, *trigger);
	vector_push(&patch->stages, stage);
	if (site)
		site->instruction =
			((const struct site *)map_get(&parents->sites, stage.address))->instruction;
}

void trampoline_copy(struct jump_engine *engine, struct patch *patch, const struct patch *original,
		     const struct space *parents)
{
	VECTOR_EACH(stage, &original->stages)
		copy_stage(engine, patch, stage, parents);
}

/* --- Threads in trampolines --- */

static int compare_with_trampoline(const void *key, const void *item)
{
	uint64_t pc = *(const uint64_t *)key;
	struct range trampoline = (*(struct patch *const *)item)->trampoline;

	return range_contains(trampoline, pc) ? 0 : COMPARE(pc, trampoline.start);
}

struct patch *trampoline_at(const struct jump_engine *engine, uint64_t pc)
{
	struct patch **found = engine->patches.count == 0
				       ? NULL
				       : bsearch(&pc, engine->patches.items, engine->patches.count,
						 sizeof *found, compare_with_trampoline);

	return found ? *found : NULL;
}

const struct stage *trampoline_stage_at(const struct patch *patch, uint64_t pc)
{
	const struct stage *stage = &vector_last(&patch->stages);

	while (stage->callout > pc)
		stage--;
	return stage;
}

void trampoline_enter_from_island(const struct jump_engine *engine, struct thread *thread)
{
	const struct patch *patch = engine->islands.count
					    ? map_get(&engine->islands, thread_position(thread).pc)
					    : NULL;

	if (patch && thread_position(thread).pc == patch->island)
		thread_set_pc(thread, patch->trampoline.start);
}

/*
 * A thread that is about to call restart_syscall has to stay on the original instruction, since
 * only there can the rescue recognise it and let it sleep on.
 */
static bool is_about_to_resume_sleep(struct thread *thread)
{
	struct syscall_request request;

	syscall_about_to_run(&thread->registers, &request);
	return request.number == SYS_restart_syscall;
}

/* Hooks run whenever their instruction is about to, so the one before a system call runs again. */
void trampoline_admit(const struct jump_engine *engine, struct thread *thread)
{
	const struct slots *slots = &engine->space->vm.slots;
	struct thread_position now = thread_position(thread);
	struct thread_position own = { slots_true_pc(slots, now.pc), now.sp };
	const struct patch *patch = patch_covering(engine, own.pc);
	bool has_fired =
		slots_pc_is_at_start(slots, now.pc) || position_equal(own, thread->fired_at);

	if (!patch || (own.pc == patch->covered.start && !has_fired))
		return;
	VECTOR_EACH(stage, &patch->stages) {
		bool is_last = stage == &vector_last(&patch->stages);

		if (stage->address != own.pc)
			continue;
		if (is_last && is_about_to_resume_sleep(thread))
			thread_set_pc(thread, own.pc);
		else
			thread_set_pc(thread,
				      has_fired && !is_last ? stage->resume : stage->callout);
	}
	thread->fired_at = (struct thread_position){ 0 };
}

void trampoline_dismiss(const struct patch *patch, struct thread *thread)
{
	uint64_t pc = thread_position(thread).pc;
	const struct stage *stage = trampoline_stage_at(patch, pc);

	thread_set_pc(thread, stage->address);
	if (stage->is_call && pc > stage->resume && thread_edit_registers(thread))
		registers_set_sp(&thread->registers, call_return_sp(&thread->registers));
	if (stage->triggers.count && pc >= stage->resume)
		thread->fired_at = thread_position(thread);
}
