#include "tracer/engine/jump/internal.h"

#include "dlang/session_shared.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/liveness.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"
#include "tracer/probe/probes.h"
#include "tracer/space/restore.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

struct engines *engines_create(struct probes *probes)
{
	struct engines *engines = xcalloc(1, sizeof *engines);

	engines->probes = probes;
	engines->cpu_refusal = jump_refuse_cpu();
	return engines;
}

void engines_destroy(struct engines *engines)
{
	liveness_deinit(&engines->liveness);
	stats_deinit(&engines->stats);
	free(engines);
}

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
		if ((*process)->course == COURSE_RUNNING) {
			(*process)->stops_for_patching = true;
			process_stop_threads(*process, COURSE_STOPPING);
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
	struct jump_engine *engine = engine_space(space)->jumps;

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
	if (engine_space(space)->jumps)
		VECTOR_EACH(patch, &engine_space(space)->jumps->patches)
			if ((*patch)->module == module)
				patch_forget(engine_space(space)->jumps, *patch);
}

void engine_forget_space(struct space *space)
{
	struct jump_engine *engine = engine_space(space)->jumps;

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

void engine_start_thread(struct thread *thread)
{
	struct jump_engine *engine = engine_space(thread_space(thread))->jumps;

	if (!engine)
		return;
	if (!jump_is_installed(engine)) {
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

void jump_mute(struct thread *thread, bool is_muted)
{
	if (engine_thread(thread)->buffer) {
		engine_thread(thread)->buffer->is_muted = is_muted;
		thread_buffer_refresh(engine_thread(thread)->buffer);
	}
}

/* Global variables, exit() and setopt() concern the threads that are firing by themselves too. */
void engines_after_firing(struct engines *engines)
{
	const struct probes *probes = engines->probes;

	if (engines->liveness.count == 0)
		return;
	VECTOR_EACH(process, &probes->tasks->processes)
		if (process_space(*process) && engine_space(process_space(*process))->jumps)
			thread_buffers_mirror_globals(engine_space(process_space(*process))->jumps);

	bool is_over = session_is_over(probes->session);
	unsigned details = session_image(probes->session)->record_details;
	if (is_over == engines->is_over && details == engines->record_details)
		return;
	engines->is_over = is_over;
	engines->record_details = details;
	MAP_EACH(entry, &probes->tasks->threads) {
		const struct thread *thread = entry->value;

		if (engine_thread(thread)->buffer)
			thread_buffer_refresh(engine_thread(thread)->buffer);
	}
}
