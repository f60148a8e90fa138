/*
 * When traps become jumps.
 *
 *	fresh --+--> not eligible: stays a trap
 *	        +--> waits until it is hot --+
 *	        +----------------------------+--> chosen --world stopped--> a jump
 *
 * Code is only changed for jumps while the world is stopped: every thread of the address space is
 * held. No trap is then pending, no thread is in a trampoline and no child awaits adoption.
 *
 * One of the tracer's own hooks is slower as a jump whenever it has work to do. It jumps if it is
 * hot with hits that bring none, as in libc's syscall(). All hooks do once no probe is a trap any
 * more, because a process with no trap in it survives the tracer's death.
 */
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/jump/agent_image.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/publish.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/jump/window.h"
#include "tracer/engine/state.h"
#include "tracer/engine/syscall_hook.h"
#include "tracer/probe/probes.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum {
	HOT = 256,      /* hits, which cost about as much as making a jump does */
	WARM = HOT / 8, /* enough to go along with a hot site */
	STOP_PATIENCE_NS = NS_PER_SECOND,
};

void promote_reconsider(struct jump_engine *engine, uint64_t address)
{
	vector_push(&engine->fresh, address);
	engine->engines->has_work = true;
}

uint64_t jump_before_trap(struct thread *thread, struct site *site)
{
	struct probes *probes = thread_probes(thread);

	/* Its records come first, before a trigger changes which tail calls are pending. */
	if (engine_thread(thread)->buffer && probes->session)
		collect_records(engine_thread(thread)->buffer);
	if (++engine_site(site)->hits == HOT)
		promote_reconsider(jump_engine_need(thread_space(thread)), site->address);
	return probes->options->stats ? clock_now_ns(CLOCK_MONOTONIC) : 0;
}

void jump_after_trap(struct thread *thread, uint64_t address, uint64_t start_ns)
{
	struct site *site = thread->call.watched ? site_at(thread_space(thread), address) : NULL;

	if (site && !site->has_probes)
		engine_site(site)->hits = 0;
	if (start_ns)
		stats_add_trap(&engine_space(thread_space(thread))->engines->stats,
			       clock_now_ns(CLOCK_MONOTONIC) - start_ns);
}

static bool is_due(struct jump_engine *engine, struct site *site)
{
	if (!site->has_probes)
		return engine_site(site)->hits >= HOT && site_awaits_syscall(engine, site);
	return engine->probes->options->engine == ENGINE_JUMP || engine_site(site)->hits >= HOT ||
	       site_reads_clock(engine, site);
}

/* The world is not stopped for the sake of a site that has no window. */
static void consider(struct jump_engine *engine, struct site *site)
{
	const char *refusal = eligibility_of_site(engine, site);
	struct window window;

	if (!refusal && !is_due(engine, site))
		refusal = site->has_probes ? stats_not_hot : stats_hook_waits;
	else if (!refusal && engine->chosen.count == 0)
		refusal = window_choose(engine, site, &window);

	if (refusal)
		stats_note_trap(engine, site, refusal);
	else
		vector_push(&engine->chosen, site->address);
}

struct jump_prospect engine_jump_prospect(struct space *space, struct site *site)
{
	struct jump_engine *engine = jump_engine_need(space);
	const struct patch *patch = patch_covering(engine, site->address);
	struct window window;

	if (patch)
		return (struct jump_prospect){ .covered = patch->covered };

	const char *refusal = eligibility_of_site(engine, site);
	if (refusal || (refusal = window_choose(engine, site, &window)))
		return (struct jump_prospect){ .refusal = refusal };
	return (struct jump_prospect){ .covered = window.covered, .hits_to_go = HOT };
}

static struct site *trap_at(const struct jump_engine *engine, uint64_t address)
{
	return patch_covering(engine, address) ? NULL : map_get(&engine->space->sites, address);
}

static bool has_probe_trap(const struct jump_engine *engine)
{
	MAP_EACH(entry, &engine->space->sites)
		if (((const struct site *)entry->value)->has_probes &&
		    !patch_covering(engine, entry->key))
			return true;
	return false;
}

/* A command dies with the tracer in any case. */
static bool wants_hooks_to_jump(const struct jump_engine *engine)
{
	return (engine->probes->options->engine == ENGINE_JUMP ||
		!process_dies_with_tracer(engine->space->vm.processes.items[0])) &&
	       !has_probe_trap(engine);
}

static void choose_hooks(struct jump_engine *engine)
{
	struct window window;

	MAP_EACH(entry, &engine->space->sites) {
		struct site *site = trap_at(engine, entry->key);
		const char *refusal = site ? eligibility_of_site(engine, site) : NULL;

		if (site && !refusal)
			refusal = window_choose(engine, site, &window);
		if (refusal)
			stats_note_trap(engine, site, refusal);
		else if (site)
			vector_push(&engine->chosen, site->address);
	}
}

static void choose_warm_sites(struct jump_engine *engine)
{
	MAP_EACH(entry, &engine->space->sites) {
		const struct site *site = entry->value;

		if (engine_site(site)->hits >= WARM && engine_site(site)->hits < HOT &&
		    site->has_probes)
			vector_push(&engine->chosen, site->address);
	}
}

static void tell_thread_buffers(struct jump_engine *engine)
{
	syscall_hook_list(engine->space, &engine->watched);
	VECTOR_EACH(buffer, &engine->buffers)
		if ((*buffer)->thread)
			thread_buffer_refresh(*buffer);
}

static void consider_fresh_sites(struct jump_engine *engine)
{
	if (!engine->refusal)
		engine->refusal = eligibility_of_run(engine->engines);
	address_list_sort(&engine->fresh);
	VECTOR_EACH(address, &engine->fresh)
		if (trap_at(engine, *address))
			consider(engine, trap_at(engine, *address));
	engine->fresh.count = 0;

	if (jump_is_installed(engine) && !engine->refusal) {
		if (wants_hooks_to_jump(engine))
			choose_hooks(engine);
		tell_thread_buffers(engine);
	}
	if (engine->chosen.count > 0)
		jump_stop_the_world(engine);
}

static const char *install(struct jump_engine *engine, const struct thread_list *threads)
{
	const char *refusal = eligibility_of_processes(engine);

	if (refusal || (refusal = eligibility_of_modules(engine)))
		return refusal;
	interrupted_search_stacks(engine);
	code_arenas_open(&engine->arenas, threads->items[0]);

	bool is_loaded = agent_image_load(&engine->agent, &engine->arenas) && guard_reserve(engine);
	if (!code_arenas_close(&engine->arenas) || !is_loaded)
		return "no memory can be mapped in the process";
	refusal = thread_buffers_open(engine, threads->items[0]);
	for (size_t i = 0; i < threads->count && !refusal; i++)
		refusal = thread_buffer_give(engine, threads->items[i]);
	return refusal;
}

static void patch_site(struct jump_engine *engine, const struct plan_program *program,
		       struct site *site)
{
	const char *refusal = eligibility_of_site(engine, site);
	struct window window;

	if (refusal || (refusal = window_choose(engine, site, &window)) ||
	    (refusal = patch_create(engine, program, site->module, &window)))
		stats_note_trap(engine, site, refusal);
}

/* From the highest address down: an exit's window reaches back, and often takes in the entry. */
static void patch_chosen(struct jump_engine *engine, const struct plan_program *program)
{
	address_list_sort(&engine->chosen);
	while (engine->chosen.count > 0) {
		struct site *site = trap_at(engine, vector_pop(&engine->chosen));

		if (site)
			patch_site(engine, program, site);
	}
}

static void make_jumps(struct jump_engine *engine, struct thread *caller)
{
	code_arenas_open(&engine->arenas, caller);

	const struct plan_program *program = publish_program(engine);
	choose_warm_sites(engine);
	patch_chosen(engine, program);
	if (wants_hooks_to_jump(engine)) {
		choose_hooks(engine);
		patch_chosen(engine, program);
	}
	if (code_arenas_close(&engine->arenas))
		patches_apply(engine);
	else
		jump_refuse(engine, "no more memory can be mapped in the process");
}

/* A thread in vfork or stuck cannot be given an anchor, so the sites have to get hot once more. */
static bool postpone_for_blocked(struct jump_engine *engine, const struct thread_list *threads)
{
	bool is_any_blocked = false;

	VECTOR_EACH(thread, threads)
		is_any_blocked |= !thread_is_held(*thread);
	VECTOR_EACH(address, &engine->chosen)
		if (is_any_blocked && trap_at(engine, *address))
			engine_site(trap_at(engine, *address))->hits = 0;
	return is_any_blocked;
}

static void work_while_stopped(struct jump_engine *engine)
{
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);

	engine->is_paused |= engine->is_in_the_way;
	if (!engine->refusal && !engine->is_paused && threads.count > 0 &&
	    !postpone_for_blocked(engine, &threads)) {
		const char *refusal = jump_is_installed(engine) ? NULL : install(engine, &threads);

		withdraw_from_trampolines(engine);
		if (refusal)
			jump_refuse(engine, refusal);
		else
			make_jumps(engine, threads.items[0]);
	}
	if (engine->refusal || engine->is_in_the_way)
		jump_withdraw(engine->space);
	engine->is_in_the_way = false;
	tell_thread_buffers(engine);
	jump_note_layout(engine->space);
	VECTOR_EACH(thread, &threads)
		if (thread_is_stopped(*thread))
			trampoline_admit(engine, *thread);
	while (engine->is_paused && engine->chosen.count > 0)
		promote_reconsider(engine, vector_pop(&engine->chosen));
	engine->chosen.count = 0;
	engine->wants_world_stopped = false;
}

/* A stuck thread stops when it wakes, but it may be waiting for one of those that we hold. */
static void excuse_stuck_threads(const struct jump_engine *engine)
{
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);

	VECTOR_EACH(thread, &threads)
		if (!thread_is_blocked(*thread))
			thread_check_if_stuck(*thread);
}

/* False as well for a space that is being left, which takes care of itself. */
static bool world_is_stopped(struct jump_engine *engine)
{
	jump_stop_the_world(engine); /* it may have got another process */
	if (clock_now_ns(CLOCK_MONOTONIC) - engine->stop_wanted_at_ns > STOP_PATIENCE_NS)
		excuse_stuck_threads(engine);
	VECTOR_EACH(process, &engine->space->vm.processes)
		if ((*process)->state != PROCESS_STOPPING || !process_is_stopped(*process))
			return false;
	return true;
}

static void step_engine(struct jump_engine *engine)
{
	if (engine->fresh.count > 0 && engine->space->unplanted.count == 0 && !engine->is_paused)
		consider_fresh_sites(engine);
	if (engine->wants_world_stopped && world_is_stopped(engine))
		work_while_stopped(engine);
}

static void resume_after_patching(struct process *process)
{
	process->stops_for_patching = false;
	process_resume(process);
}

void promote_step(struct engines *engines)
{
	const struct tasks *tasks = engines->probes->tasks;

	engines->has_work = false;
	for (size_t i = 0; i < tasks->processes.count; i++) {
		struct space *space = process_space(tasks->processes.items[i]);

		if (jump_engine_of(space) && !space->restored)
			step_engine(jump_engine_of(space));
	}
	VECTOR_EACH(each, &tasks->processes) {
		struct process *process = *each;
		const struct jump_engine *engine = jump_engine_of(process_space(process));

		if (process->stops_for_patching && !(engine && engine->wants_world_stopped))
			resume_after_patching(process);
		engines->has_work |= process->stops_for_patching;
	}
}
