#include "tracer/run/startup.h"

#include "base/error.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/trigger.h"
#include "tracer/run/core.h"
#include "tracer/run/events.h"
#include "tracer/run/hooks.h"
#include "tracer/space/loader.h"
#include "tracer/space/module.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

/* The thread stays before the trap, so that probes at this very address still fire. */
static void on_arrival(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct process *process = hit->thread->process;

	struct tracer *tracer = tracer_of(process->tasks);

	if (tracer->awaited.pid != process->pid || tracer->awaited.pc != hit->site->address ||
	    !process_space(process)->libraries_mapped)
		return;
	tracer->awaited.pid = 0;
	hit->stay = true;
	process_hold(process);
}

/*
 * Plants a trap at an address, and runs the process to it. *process becomes NULL if it ends first.
 */
static void run_to(struct process **process, uint64_t address)
{
	static const struct trigger_kind kind = { "start-up", ORDER_HOOK, on_arrival,
						  recipe_for_hook };
	struct tracer *tracer = tracer_of((*process)->tasks);
	struct space *space = process_space(*process);
	struct module *module = space_module_at(space, address);
	struct thread *thread = vm_stopped_thread(&space->vm);
	pid_t pid = (*process)->pid;

	if (!module || !thread || thread_position(thread).pc == address)
		return;
	tracer->spaces.patches_code = true;
	hooks_install(thread);
	site_add_trigger(space, module, address - module->bias, (struct trigger){ .kind = &kind });
	sites_plant(space);
	if (!site_at(space, address))
		return;
	tracer->awaited.pid = pid;
	tracer->awaited.pc = address;
	process_resume(*process);
	*process = events_await_stopped(tracer, pid);
}

static uint64_t address_in_any_module(const struct space *space, const char *name)
{
	VECTOR_EACH(module, &space->modules)
		if (module_symbol_address(*module, name))
			return module_symbol_address(*module, name);
	return 0;
}

/* In a stripped program, main is known only as what libc is asked to call. */
static void run_to_main(struct process **process)
{
	const struct module *executable = space_executable(process_space(*process));
	uint64_t main_address = executable ? module_symbol_address(executable, "main") : 0;
	uint64_t starter = address_in_any_module(process_space(*process), "__libc_start_main");

	if (!main_address && starter) {
		run_to(process, starter);

		struct thread *thread =
			*process ? vm_stopped_thread(&process_space(*process)->vm) : NULL;
		if (thread && thread_position(thread).pc == starter)
			main_address = call_argument(&thread->registers, &thread->memory, 0);
	}
	if (main_address)
		run_to(process, main_address);
}

struct error *startup_advance(struct tracer *tracer, pid_t pid, enum evaltime point)
{
	struct process *process = tasks_find_process(&tracer->tasks, pid);

	if (process && point >= EVALTIME_PREINIT && !process_space(process)->libraries_mapped)
		run_to(&process, address_in_any_module(process_space(process), LOADER_HOOK_NAME));
	if (process && point >= EVALTIME_POSTINIT)
		run_to_main(&process);
	if (!process && tracer->tasks.stop_requested)
		return error_create("interrupted while pid %d was starting up", pid);
	if (!process)
		return error_create(
			"pid %d ended as it started up, before its probes could be enabled", pid);
	return NULL;
}
