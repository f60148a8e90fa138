/*
 * Leaving a process as it was found: traps in place of jumps, no anchors, no mappings.
 *
 * A forked child has its parent's jumps and would share its parent's thread buffers. It loses the
 * thread buffers before it runs. If it is followed it gets its own, and otherwise it loses the
 * jumps too.
 */

#include "tracer/engine/engine.h"
#include "tracer/engine/jump/agent_image.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/state.h"
#include "tracer/space/restore.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"

void withdraw_from_trampolines(struct jump_engine *engine)
{
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);

	VECTOR_EACH(thread, &threads) {
		const struct patch *patch =
			thread_is_stopped(*thread)
				? trampoline_at(engine, thread_position(*thread).pc)
				: NULL;

		if (patch)
			trampoline_dismiss(patch, *thread);
	}
}

/* Generated code may have given the register a value of the program's own, which stays. */
void withdraw_anchor(struct thread *thread)
{
	if (!engine_thread(thread)->anchor || engine_thread(thread)->buffer ||
	    !thread_is_stopped(thread) || !thread_registers(thread))
		return;
	if (jump_get_anchor(&thread->registers) == engine_thread(thread)->anchor)
		jump_set_anchor(thread_edit_registers(thread), 0);
	engine_thread(thread)->anchor = 0;
}

/* A VM sharer can be let go while the jumps stay, and then passes through them. */
void engine_before_detach(struct thread *thread)
{
	if (engine_thread(thread)->buffer)
		thread_buffer_abandon(thread);
	else
		withdraw_anchor(thread);
}

/* One that is stuck may be so in a page fault, in a trampoline. It then needs all that it has. */
static bool abandon_stuck_threads(const struct thread_list *threads)
{
	bool has_any = false;

	VECTOR_EACH(thread, threads) {
		if ((*thread)->status.block == BLOCK_STUCK && engine_thread(*thread)->buffer) {
			thread_buffer_abandon(*thread);
			engine_thread(*thread)->anchor = 0;
			has_any = true;
		}
	}
	return has_any;
}

void jump_withdraw(struct space *space)
{
	struct jump_engine *engine = engine_space(space)->jumps;
	struct thread *caller = NULL;

	if (!engine || engine->arenas.count == 0)
		return;
	withdraw_from_trampolines(engine);
	space_undo(space, CHANGE_JUMP);
	VECTOR_EACH(patch, &engine->patches)
		patch_retire(engine, *patch);
	patches_destroy(engine);

	AUTO_VECTOR struct thread_list threads = jump_threads(engine);
	bool keeps_memory = abandon_stuck_threads(&threads);
	VECTOR_EACH(thread, &threads) {
		engine_end_thread(*thread);
		withdraw_anchor(*thread);
		caller = thread_is_held(*thread) && thread_is_at_interrupt_stop(*thread) ? *thread
											 : caller;
	}
	if (keeps_memory)
		undo_forget_mappings(&space->undo, CHANGES_FOR_AGENT);
	else if (caller)
		space_unmap(caller, CHANGES_FOR_AGENT);
	thread_buffers_close(engine);
	code_arenas_deinit(&engine->arenas);
	engine->agent = (struct agent_image){ 0 };
}

static void inherit_jumps(struct jump_engine *engine, const struct jump_engine *parents)
{
	code_arenas_copy(&engine->arenas, &parents->arenas);
	engine->agent = parents->agent;
	engine->watched = parents->watched;
	engine->guard_table = parents->guard_table;
	patches_copy(engine, parents);
}

void engine_fork_space(struct space *child, const struct space *original)
{
	const struct jump_engine *parents = engine_space(original)->jumps;
	if (!parents)
		return;

	struct jump_engine *engine = jump_engine_need(child);
	bool is_followed = child->vm.processes.items[0]->role != ROLE_VM_SHARER;

	engine->refusal = parents->refusal;
	engine->ignores_faults = parents->ignores_faults;
	MAP_EACH(entry, &parents->interrupted)
		map_put(&engine->interrupted, entry->key, entry->value);
	if (!jump_is_installed(parents))
		return;
	if (is_followed)
		inherit_jumps(engine, parents);
	else
		space_undo(child, CHANGES_TO_CODE);
}
