/*
 * Taking the engine out of a process, while the world is stopped: threads leave the trampolines,
 * jumps become traps again, GS is cleared, and the memory of the agent is unmapped.
 */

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
#include "tracer/task/settings.h"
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

/*
 * A stuck thread may be in a page fault in a trampoline, and then needs its anchor and our memory.
 */
static bool abandon_stuck_threads(const struct thread_list *threads)
{
	bool has_any = false;

	VECTOR_EACH(thread, threads) {
		if ((*thread)->status.block == BLOCK_STUCK && engine_thread(*thread)->buffer) {
			thread_buffer_abandon(*thread);
			has_any = true;
		}
	}
	return has_any;
}

void jump_withdraw(struct space *space)
{
	struct jump_engine *engine = jump_engine_of(space);
	struct thread *caller = NULL;

	if (!engine || engine->arenas.count == 0)
		return;
	syscall_probes_end(engine);
	withdraw_from_trampolines(engine);
	space_undo(space, CHANGE_JUMP);
	VECTOR_EACH(patch, &engine->patches)
		patch_retire(engine, *patch);
	patches_destroy(engine);

	AUTO_VECTOR struct thread_list threads = jump_threads(engine);
	bool keeps_memory = abandon_stuck_threads(&threads);
	VECTOR_EACH(thread, &threads) {
		engine_end_thread(*thread);
		if (thread_is_stopped(*thread))
			settings_replay(*thread, CHANGE_ANCHOR);
		if (thread_is_held(*thread) && thread_is_at_interrupt_stop(*thread))
			caller = *thread;
	}
	if (keeps_memory)
		undo_forget_mappings(&space->vm.undo, CHANGES_FOR_AGENT);
	else if (caller)
		space_unmap(caller, CHANGES_FOR_AGENT);
	if (!keeps_memory)
		RESCUE_TELL(&space->vm, agent_load, &(struct range){ 0 });
	thread_buffers_close(engine);
	code_arenas_deinit(&engine->arenas);
	engine->agent = (struct agent_image){ 0 };
	engine->globals = (struct globals_mapping){ 0 };
}
