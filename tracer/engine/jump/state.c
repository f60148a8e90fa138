#include "tracer/engine/jump/state.h"

#include "dlang/session_shared.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/run/core.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

struct jumps *jumps_create(void)
{
	struct jumps *jumps = xcalloc(1, sizeof *jumps);

	jumps->cpu_refusal = jump_refuse_cpu();
	return jumps;
}

void jumps_destroy(struct jumps *jumps)
{
	liveness_deinit(&jumps->liveness);
	stats_deinit(&jumps->stats);
	free(jumps);
}

struct engine *engine_of(struct space *space)
{
	if (!space->engine) {
		space->engine = xcalloc(1, sizeof *space->engine);
		space->engine->tracer = space->tracer;
		space->engine->space = space;
	}
	return space->engine;
}

struct thread_list engine_threads(const struct engine *engine)
{
	struct thread_list threads = { 0 };

	VECTOR_EACH(process, &engine->space->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (!(*thread)->exiting)
				vector_push(&threads, *thread);
	return threads;
}

void engine_stop_the_world(struct engine *engine)
{
	if (!engine->wants_world_stopped)
		engine->stop_wanted_at_ns = clock_now_ns(CLOCK_MONOTONIC);
	engine->wants_world_stopped = engine->tracer->jumps->has_work = true;
	VECTOR_EACH(process, &engine->space->processes) {
		if ((*process)->course == COURSE_RUNNING) {
			(*process)->stops_for_patching = true;
			process_stop_threads(*process, COURSE_STOPPING);
		}
	}
}

void engine_refuse(struct engine *engine, const char *reason)
{
	if (!engine->refusal) {
		engine->refusal = reason;
		MAP_EACH(entry, &engine->space->sites)
			stats_note_trap(engine, entry->value, reason);
	}
	if (engine_is_installed(engine))
		engine_stop_the_world(engine);
}

void jump_note_site(struct space *space, struct site *site)
{
	struct engine *engine = engine_of(space);
	struct patch *patch = patch_covering(engine, site->address);

	if (patch)
		patch_retire_while_running(engine, patch);
	promote_reconsider(engine, site->address);
}

void jump_note_modules(struct space *space)
{
	struct engine *engine = space->engine;

	if (!engine_is_installed(engine) || engine->refusal)
		return;
	jump_note_layout(space);

	const char *refusal = eligibility_of_run(engine->tracer);
	if (!refusal && !thread_buffers_hold_variables(engine))
		refusal = "the variables of late clauses have outgrown the thread buffers";
	if (!refusal)
		refusal = eligibility_of_modules(engine);
	if (refusal)
		engine_refuse(engine, refusal);
}

bool jump_covers(const struct space *space, uint64_t address)
{
	return space->engine && (patch_covering(space->engine, address) ||
				 map_get(&space->engine->islands, address));
}

void jump_forget_module(struct space *space, const struct module *module)
{
	if (space->engine)
		VECTOR_EACH(patch, &space->engine->patches)
			if ((*patch)->module == module)
				patch_forget(space->engine, *patch);
}

void jump_forget_space(struct space *space)
{
	struct engine *engine = space->engine;

	if (!engine)
		return;
	thread_buffers_close(engine);
	patches_destroy(engine);
	code_arenas_deinit(&engine->arenas);
	vector_deinit(&engine->fresh);
	vector_deinit(&engine->chosen);
	vector_deinit(&engine->leftovers);
	map_deinit(&engine->interrupted);
	free(engine);
	space->engine = NULL;
}

void jump_start_thread(struct thread *thread)
{
	struct engine *engine = thread->process->space->engine;

	if (!engine)
		return;
	withdraw_leftovers(engine, thread);
	if (!engine_is_installed(engine)) {
		withdraw_anchor(thread);
		return;
	}

	const char *refusal = engine->refusal;
	bool is_forked = !engine->buffers.inode;
	if (!refusal && is_forked)
		refusal = eligibility_of_surroundings(thread);
	if (!refusal && is_forked)
		refusal = thread_buffers_open(engine, thread);
	if (!refusal)
		refusal = thread_buffer_give(engine, thread);
	if (refusal && thread_is_stopped(thread) && thread_registers(thread))
		engine_refuse(engine, refusal);
}

void jump_end_thread(struct thread *thread)
{
	if (thread->buffer)
		thread_buffer_take_back(thread);
}

void jump_mute(struct thread *thread, bool is_muted)
{
	if (thread->buffer) {
		thread->buffer->is_muted = is_muted;
		thread_buffer_refresh(thread->buffer);
	}
}

/* Global variables, exit() and setopt() concern the threads that are firing by themselves too. */
void jump_after_firing(struct tracer *tracer)
{
	struct jumps *jumps = tracer->jumps;

	if (jumps->liveness.count == 0)
		return;
	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->space && (*process)->space->engine)
			thread_buffers_mirror_globals((*process)->space->engine);

	bool is_over = session_is_over(tracer->session);
	unsigned details = session_image(tracer->session)->record_details;
	if (is_over == jumps->is_over && details == jumps->record_details)
		return;
	jumps->is_over = is_over;
	jumps->record_details = details;
	MAP_EACH(entry, &tracer->threads) {
		const struct thread *thread = entry->value;

		if (thread->buffer)
			thread_buffer_refresh(thread->buffer);
	}
}
