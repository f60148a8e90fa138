/*
 * When traps become jumps.
 *
 *	fresh --+--> not eligible: stays a trap
 *	        +--> waits until it is hot --+
 *	        +----------------------------+--> chosen --world stopped--> a jump
 *
 * One of the tracer's own hooks is slower as a jump whenever it has work to do. It jumps if it is
 * hot with hits that bring none, as in libc's syscall(), or if -x engine=jump leaves no other trap.
 */
#include "tracer/engine/jump/promote.h"

#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/jump/window.h"
#include "tracer/engine/state.h"
#include "tracer/engine/syscall_hook.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum {
	HOT = 256,      /* hits, which cost about as much as making a jump does */
	WARM = HOT / 8, /* enough to go along with a hot site */
};

void promote_reconsider(struct jump_engine *engine, uint64_t address)
{
	vector_push(&engine->fresh, address);
	engine->engines->has_work = true;
}

void jump_count_stop(const struct thread *thread, struct site *site)
{
	if (++engine_site(site)->hits == HOT)
		promote_reconsider(jump_engine_need(thread_space(thread)), site->address);
}

uint64_t jump_before_trap(struct thread *thread, struct site *site)
{
	struct probes *probes = thread_probes(thread);

	jump_count_stop(thread, site);
	return probes->options->stats ? clock_now_ns(CLOCK_MONOTONIC) : 0;
}

void jump_after_trap(struct thread *thread, uint64_t start_ns)
{
	if (start_ns)
		stats_add_trap(&engine_space(thread_space(thread))->engines->stats,
			       clock_now_ns(CLOCK_MONOTONIC) - start_ns);
}

void jump_after_loop(struct thread *thread)
{
	const struct jump_engine *engine = jump_engine_of(thread_space(thread));
	const struct site *start = map_get(&engine->space->sites, thread_position(thread).pc);

	probe_thread(thread)->looped_to = (struct thread_position){ 0 };
	if (start && start->jumps && site_has_only_entries(start)) {
		thread->fired_at = thread_position(thread);
		trampoline_admit(engine, thread);
	}
}

static bool is_due(struct jump_engine *engine, struct site *site)
{
	bool is_expected = engine->calls.is_eager && syscall_hook_follows_call(engine->space, site);

	if (!site->has_probes)
		return (engine_site(site)->hits >= HOT || is_expected) &&
		       site_awaits_syscall(engine, site);
	return engine->probes->options->engine == ENGINE_JUMP || engine_site(site)->hits >= HOT ||
	       site_reads_clock(engine, site);
}

/* A site that is not due comes up again when it is. Till then only -x stats asks about it. */
static bool needs_considering(struct jump_engine *engine, struct site *site)
{
	return engine->probes->options->stats || is_due(engine, site);
}

static void survey_modules(const struct jump_engine *engine)
{
	VECTOR_EACH(module, &engine->space->modules) {
		if (engine->probes->tasks->stop_requested)
			return;
		image_conflicts_with_jumps((*module)->image);
		if ((*module)->sites.count > 0)
			window_survey_module(*module);
	}
}

/* Reads the files before any trap is planted, or threads would wait at traps while we read. */
void engine_survey_ahead(struct space *space)
{
	struct jump_engine *engine = jump_engine_of(space);
	size_t kept = 0;

	if (!engine || eligibility_of_run(engine->engines))
		return;
	survey_modules(engine);
	address_list_sort(&engine->fresh);
	VECTOR_EACH(address, &engine->fresh) {
		struct site *site = map_get(&space->sites, *address);

		if (site && is_due(engine, site) && !engine->probes->tasks->stop_requested)
			window_survey(site);
		if (site && needs_considering(engine, site))
			engine->fresh.items[kept++] = *address;
	}
	engine->fresh.count = kept;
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

struct site *promote_trap_at(const struct jump_engine *engine, uint64_t address)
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

void promote_choose_hooks(struct jump_engine *engine)
{
	struct window window;

	if (engine->probes->options->engine != ENGINE_JUMP || has_probe_trap(engine))
		return;
	MAP_EACH(entry, &engine->space->sites) {
		struct site *site = promote_trap_at(engine, entry->key);
		const char *refusal = site ? eligibility_of_site(engine, site) : NULL;

		if (site && !refusal)
			refusal = window_choose(engine, site, &window);
		if (refusal)
			stats_note_trap(engine, site, refusal);
		else if (site)
			vector_push(&engine->chosen, site->address);
	}
}

void promote_choose_warm_sites(struct jump_engine *engine)
{
	MAP_EACH(entry, &engine->space->sites) {
		const struct site *site = entry->value;

		if (engine_site(site)->hits >= WARM && engine_site(site)->hits < HOT &&
		    site->has_probes)
			vector_push(&engine->chosen, site->address);
	}
}

void promote_choose_fresh_sites(struct jump_engine *engine)
{
	if (!engine->refusal)
		engine->refusal = eligibility_of_run(engine->engines);
	address_list_sort(&engine->fresh);
	VECTOR_EACH(address, &engine->fresh) {
		struct site *site = promote_trap_at(engine, *address);

		if (site && needs_considering(engine, site))
			consider(engine, site);
	}
	engine->fresh.count = 0;

	if (jump_is_installed(engine) && !engine->refusal) {
		promote_choose_hooks(engine);
		jump_tell_thread_buffers(engine);
	}
	if (engine->chosen.count > 0)
		jump_stop_the_world(engine);
}
