/*
 * Putting the agent into a process, and the jumps that promote.c has chosen.
 *
 * Code is only changed for jumps while the world is stopped: every thread of the address space is
 * held. No trap is then pending, no thread is in a trampoline and no child awaits adoption.
 */
#include "tracer/engine/engine.h"
#include "tracer/engine/jump/agent_image.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/patch.h"
#include "tracer/engine/jump/promote.h"
#include "tracer/engine/jump/publish.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/engine/jump/stats.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/engine/jump/window.h"
#include "tracer/engine/state.h"
#include "tracer/engine/syscall_hook.h"
#include "tracer/probe/probes.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

void jump_tell_thread_buffers(struct jump_engine *engine)
{
	jump_note_duties(engine->space);
	VECTOR_EACH(buffer, &engine->buffers)
		if ((*buffer)->thread)
			thread_buffer_refresh(*buffer);
}

static const char *install(struct jump_engine *engine, const struct thread_list *threads)
{
	const char *refusal = eligibility_of_processes(engine);

	if (refusal || (refusal = eligibility_of_modules(engine)))
		return refusal;
	interrupted_search_stacks(engine);
	code_arenas_open(&engine->arenas, threads->items[0]);

	bool is_loaded = agent_image_load(&engine->agent, engine->space, &engine->arenas) &&
			 guard_reserve(engine);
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

/* The hook after a system call is of use only to the agent, and would cost a stop as a trap. */
static void choose_ends_of_calls(struct jump_engine *engine)
{
	struct window window;

	for (size_t i = 0, count = engine->chosen.count; i < count; i++) {
		struct site *site = promote_trap_at(engine, engine->chosen.items[i]);

		if (!site || !syscall_hook_lacks_end(engine->space, site) ||
		    window_choose(engine, site, &window))
			continue;

		struct site end = { .module = site->module,
				    .address = site->address + arch.syscall_size };
		if (!window_choose(engine, &end, &window)) {
			syscall_hook_add_end(engine->space, site);
			vector_push(&engine->chosen, end.address);
		}
	}
	sites_plant(engine->space);
}

/* From the highest address down: an exit's window reaches back, and often takes in the entry. */
static void patch_chosen(struct jump_engine *engine, const struct plan_program *program)
{
	choose_ends_of_calls(engine);
	address_list_sort(&engine->chosen);
	while (engine->chosen.count > 0) {
		struct site *site = promote_trap_at(engine, vector_pop(&engine->chosen));

		if (site)
			patch_site(engine, program, site);
	}
}

static void make_jumps(struct jump_engine *engine, const struct thread_list *threads)
{
	if (!engine->probes->defers_calls)
		globals_give(engine, threads->items[0]);
	code_arenas_open(&engine->arenas, threads->items[0]);

	const struct plan_program *program = publish_program(engine);
	const struct plan_call *call_plans = syscall_probes_publish(engine, program);
	promote_choose_warm_sites(engine);
	patch_chosen(engine, program);
	promote_choose_hooks(engine);
	patch_chosen(engine, program);
	if (!code_arenas_close(&engine->arenas) || !rescue_sync(engine->space)) {
		jump_refuse(engine, "no more memory can be mapped in the process");
		return;
	}

	/*
	 * If the tracer is killed at the next write, no thread may be under that jump or lack GS.
	 */
	VECTOR_EACH(thread, threads)
		if (thread_is_stopped(*thread))
			trampoline_admit(engine, *thread);
	vm_flush_registers(&engine->space->vm);
	patches_apply(engine);
	execname_watch(engine, threads->items[0]);
	if (engine->needs_more_hooks)
		syscall_hook_add_all(engine->space);
	engine->needs_more_hooks = false;
	syscall_probes_begin(engine, call_plans);
}

/* A thread in vfork or stuck cannot be given an anchor, so the sites have to get hot once more. */
static bool postpone_for_blocked(struct jump_engine *engine, const struct thread_list *threads)
{
	bool is_any_blocked = false;

	VECTOR_EACH(thread, threads)
		is_any_blocked |= !thread_is_held(*thread);
	VECTOR_EACH(address, &engine->chosen)
		if (is_any_blocked && promote_trap_at(engine, *address))
			engine_site(promote_trap_at(engine, *address))->hits = 0;
	return is_any_blocked;
}

static void install_and_make_jumps(struct jump_engine *engine, const struct thread_list *threads)
{
	const char *refusal = jump_is_installed(engine) ? NULL : install(engine, threads);

	withdraw_from_trampolines(engine);
	if (refusal)
		jump_refuse(engine, refusal);
	else
		make_jumps(engine, threads);
}

static void work_while_stopped(struct jump_engine *engine)
{
	AUTO_VECTOR struct thread_list threads = jump_threads(engine);

	engine->is_paused |= engine->is_in_the_way;
	if (!engine->refusal && !engine->is_paused && threads.count > 0 &&
	    !postpone_for_blocked(engine, &threads)) {
		syscall_probes_prepare(engine, threads.items[0]);
		if (engine->space->vm.takes_traps)
			install_and_make_jumps(engine, &threads);
	}
	engine->calls.is_due = false;
	if (engine->refusal || engine->is_in_the_way)
		jump_withdraw(engine->space);
	engine->is_in_the_way = false;
	jump_tell_thread_buffers(engine);
	jump_note_layout(engine->space);
	VECTOR_EACH(thread, &threads)
		if (thread_is_stopped(*thread))
			trampoline_admit(engine, *thread);
	while (engine->is_paused && engine->chosen.count > 0)
		promote_reconsider(engine, vector_pop(&engine->chosen));
	engine->chosen.count = 0;
	engine->wants_world_stopped = false;
}

/* False as well for a space that is being left, which takes care of itself. */
static bool world_is_stopped(struct jump_engine *engine)
{
	jump_stop_the_world(engine); /* it may have got another process */
	VECTOR_EACH(process, &engine->space->vm.processes)
		if ((*process)->state != PROCESS_STOPPING || !process_is_stopped(*process))
			return false;
	return true;
}

static void step_engine(struct jump_engine *engine)
{
	if (engine->fresh.count > 0 && engine->space->unplanted.count == 0 && !engine->is_paused)
		promote_choose_fresh_sites(engine);
	if (engine->wants_world_stopped && world_is_stopped(engine))
		work_while_stopped(engine);
}

void install_step(struct engines *engines)
{
	const struct tasks *tasks = engines->probes->tasks;

	engines->has_work = false;
	for (size_t i = 0; i < tasks->processes.count; i++) {
		struct space *space = process_space(tasks->processes.items[i]);

		if (jump_engine_of(space) && !space->restored)
			step_engine(jump_engine_of(space));
	}
	for (size_t i = engines->held_for_patching.count; i-- > 0;) {
		struct process *process =
			tasks_find_process(tasks, engines->held_for_patching.items[i]);
		const struct jump_engine *engine =
			process ? jump_engine_of(process_space(process)) : NULL;

		if (engine && engine->wants_world_stopped)
			continue;
		vector_remove(&engines->held_for_patching, i);
		if (process)
			process_resume(process);
	}
	engines->has_work |= engines->held_for_patching.count > 0;
}
