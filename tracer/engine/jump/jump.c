/* The jump engine of one address space, and the calls of engine.h that it alone has a part in. */
#include "tracer/engine/jump/jump.h"

#include <string.h>

#include "tracer/engine/engine.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/stack_misses.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"
#include "tracer/engine/syscall_hook.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/space/restore.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/thread.h"

struct jump_engine *jump_engine_need(struct space *space)
{
	struct engine_space *state = engine_space(space);

	if (!state->jumps) {
		state->jumps = xmalloc(sizeof *state->jumps);
		*state->jumps = (struct jump_engine){ .engines = state->engines,
						      .probes = space_probes(space),
						      .space = space };
	}
	return state->jumps;
}

struct thread_list jump_threads(const struct jump_engine *engine)
{
	struct thread_list threads = { 0 };

	VECTOR_EACH(process, &engine->space->vm.processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (!thread_is_exiting(*thread))
				vector_push(&threads, *thread);
	return threads;
}

void jump_stop_the_world(struct jump_engine *engine)
{
	engine->wants_world_stopped = engine->engines->has_work = true;
	VECTOR_EACH(process, &engine->space->vm.processes) {
		if ((*process)->state == PROCESS_RUNNING) {
			vector_push(&engine->engines->held_for_patching, (*process)->pid);
			process_hold(*process);
		}
	}
}

void jump_refuse(struct jump_engine *engine, const char *reason)
{
	if (!engine->refusal) {
		engine->refusal = reason;
		MAP_EACH(entry, &engine->space->sites)
			stats_note_trap(engine, entry->value, reason);
	}
	if (jump_is_installed(engine))
		jump_stop_the_world(engine);
}

/* --- Address spaces, for engine.h --- */

static void inherit_jumps(struct jump_engine *engine, const struct jump_engine *parents)
{
	code_arenas_copy(&engine->arenas, &parents->arenas);
	engine->agent = parents->agent;
	engine->globals = parents->globals;
	engine->execname = parents->execname;
	engine->reads_cpu_time = parents->reads_cpu_time;
	engine->shares_terminal = parents->shares_terminal;
	engine->reads_variables = parents->reads_variables;
	memcpy(engine->buffers.area_sizes, parents->buffers.area_sizes,
	       sizeof engine->buffers.area_sizes);
	engine->guard_table = parents->guard_table;
	patches_copy(engine, parents);
}

/*
 * A child that is followed keeps the jumps. Any other loses them at its first stop, and no sooner:
 * until then its memory may be out of reach, if the tracer is short of descriptors.
 */
void engine_fork_space(struct space *child, const struct space *original)
{
	const struct jump_engine *parents = jump_engine_of(original);

	if (!parents)
		return;

	struct jump_engine *engine = jump_engine_need(child);
	bool is_followed = child->vm.processes.items[0]->role != ROLE_VM_SHARER;

	engine->refusal = parents->refusal;
	engine->ignores_faults = parents->ignores_faults;
	engine->has_script_frames = parents->has_script_frames;
	MAP_EACH(entry, &parents->interrupted)
		map_put(&engine->interrupted, entry->key, entry->value);
	if (is_followed && jump_is_installed(parents))
		inherit_jumps(engine, parents);
}

void engine_note_site(struct space *space, struct site *site)
{
	struct jump_engine *engine = jump_engine_need(space);
	struct patch *patch = patch_covering(engine, site->address);

	if (patch)
		patch_retire_while_running(engine, patch);
	promote_reconsider(engine, site->address);
}

void engine_note_modules(struct space *space)
{
	struct jump_engine *engine = jump_engine_of(space);

	if (engine)
		stack_misses_note_modules(engine);
	if (!jump_is_installed(engine) || engine->refusal)
		return;
	jump_note_layout(space);

	const char *refusal = eligibility_of_run(engine->engines);
	if (!refusal && !thread_buffers_hold_variables(engine))
		refusal = "the variables of late clauses have outgrown the thread buffers";
	if (!refusal && engine->has_lost_variables)
		refusal = "a library whose variables a clause reads has been unloaded";
	if (!refusal)
		refusal = eligibility_of_modules(engine);
	if (refusal)
		jump_refuse(engine, refusal);
}

void jump_note_duties(struct space *space)
{
	const struct jump_engine *engine = jump_engine_of(space);
	struct space_page *page = engine ? engine->buffers.space_page : NULL;

	for (long number = 0; page && number < SYSCALL_SET_SIZE; number++)
		page->duties[number] = syscall_hook_duty(space, number);
}

void engine_forget_module(struct space *space, const struct module *module)
{
	struct jump_engine *engine = jump_engine_of(space);

	if (!engine)
		return;
	stack_rows_clear(&engine->buffers.stack_rows);
	tail_calls_forget_callers(space);
	engine->has_lost_variables |= engine->reads_variables &&
				      source_reads_global_of(engine->probes->source, module->image);
	VECTOR_EACH(patch, &engine->patches)
		if ((*patch)->module == module)
			patch_forget(engine, *patch);
}

void engine_forget_space(struct space *space)
{
	struct jump_engine *engine = jump_engine_of(space);

	if (!engine)
		return;
	thread_buffers_close(engine);
	patches_destroy(engine);
	code_arenas_deinit(&engine->arenas);
	vector_deinit(&engine->fresh);
	vector_deinit(&engine->chosen);
	map_deinit(&engine->interrupted);
	free(engine);
	engine_space(space)->jumps = NULL;
}

/* --- Threads, for engine.h and jump.h --- */

/* A forked child would share its parent's thread buffers, so it loses them before it runs. */
void engine_start_thread(struct thread *thread)
{
	struct jump_engine *engine = jump_engine_of(thread_space(thread));

	if (!engine)
		return;
	if (!jump_is_installed(engine)) {
		if (thread_space(thread)->vm.undo.jumps.count)
			space_undo(thread_space(thread), CHANGE_JUMP);
		space_unmap(thread, CHANGES_FOR_AGENT);
		settings_replay(thread, CHANGE_ANCHOR);
		return;
	}

	const char *refusal = engine->refusal;
	bool is_forked = !engine->buffers.space_page;
	uint64_t mask;

	if (is_forked && sigtrap_own_mask(thread, &mask)) {
		thread_set_checkpoint(thread, mask); /* for a while, its GS points at nothing */
		space_unmap(thread, CHANGE_THREAD_BUFFER);
	}
	if (!refusal && is_forked)
		refusal = eligibility_of_surroundings(thread);
	if (!refusal && is_forked)
		refusal = thread_buffers_open(engine, thread);
	if (!refusal)
		refusal = thread_buffer_give(engine, thread);
	if (refusal && thread_is_stopped(thread) && thread_is_still_at_its_stop(thread))
		jump_refuse(engine, refusal);
	if (is_forked)
		thread_clear_checkpoint(thread);
}

void engine_end_thread(struct thread *thread)
{
	if (engine_thread(thread)->buffer)
		thread_buffer_take_back(thread);
}

/* A VM sharer can be let go while the jumps stay, and then passes through them. */
void engine_before_detach(struct thread *thread)
{
	if (engine_thread(thread)->buffer)
		thread_buffer_abandon(thread);
}

struct locks *engine_thread_locks(struct thread *thread)
{
	struct engine_thread *state = engine_thread(thread);

	return state->buffer ? &state->buffer->shared->locks : &state->locks;
}

void jump_after_stop(struct thread *thread)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;

	execname_after_stop(thread);
	if (!buffer)
		return;
	buffer->shared->stops_at_calls = thread->call.watched;
	if (buffer->engine->reads_cpu_time)
		virtual_time_pay_stops(thread);
}

void jump_mute(struct thread *thread, bool is_muted)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;

	if (buffer) {
		buffer->is_muted = is_muted;
		thread_buffer_refresh(buffer);
	}
}
