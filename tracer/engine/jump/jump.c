/* The jump engine of one address space, and the calls of engine.h that it alone has a part in. */
#include "tracer/engine/jump/jump.h"

#include "tracer/engine/engine.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"
#include "tracer/probe/probes.h"
#include "tracer/space/restore.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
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
	if (!engine->wants_world_stopped)
		engine->stop_wanted_at_ns = clock_now_ns(CLOCK_MONOTONIC);
	engine->wants_world_stopped = engine->engines->has_work = true;
	VECTOR_EACH(process, &engine->space->vm.processes) {
		if ((*process)->state == PROCESS_RUNNING) {
			(*process)->stops_for_patching = true;
			process_stop_threads(*process, PROCESS_STOPPING);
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
	engine->watched = parents->watched;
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

	if (!jump_is_installed(engine) || engine->refusal)
		return;
	jump_note_layout(space);

	const char *refusal = eligibility_of_run(engine->engines);
	if (!refusal && !thread_buffers_hold_variables(engine))
		refusal = "the variables of late clauses have outgrown the thread buffers";
	if (!refusal)
		refusal = eligibility_of_modules(engine);
	if (refusal)
		jump_refuse(engine, refusal);
}

void engine_forget_module(struct space *space, const struct module *module)
{
	struct jump_engine *engine = jump_engine_of(space);

	if (engine)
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
		if (thread_space(thread)->undo.jumps.count)
			space_undo(thread_space(thread), CHANGE_JUMP);
		space_unmap(thread, CHANGES_FOR_AGENT);
		withdraw_anchor(thread);
		return;
	}

	const char *refusal = engine->refusal;
	bool is_forked = !engine->buffers.space_page;
	if (is_forked)
		space_unmap(thread, CHANGE_THREAD_BUFFER);
	if (!refusal && is_forked)
		refusal = eligibility_of_surroundings(thread);
	if (!refusal && is_forked)
		refusal = thread_buffers_open(engine, thread);
	if (!refusal)
		refusal = thread_buffer_give(engine, thread);
	if (refusal && thread_is_stopped(thread) && thread_registers(thread))
		jump_refuse(engine, refusal);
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
	else
		withdraw_anchor(thread);
}

void jump_mute(struct thread *thread, bool is_muted)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;

	if (buffer) {
		buffer->is_muted = is_muted;
		thread_buffer_refresh(buffer);
	}
}
