#include "tracer/space/loader.h"

#include <limits.h>
#include <link.h>

#include "base/text.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/firing/hit.h"
#include "tracer/jump/recipe.h"
#include "tracer/match.h"
#include "tracer/procfs.h"
#include "tracer/space/access.h"
#include "tracer/space/memory.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

/* A dynamic linker that does not export its state calls the hook only when it is done. */
static bool is_between_changes(const struct space *space, const struct module *linker)
{
	uint64_t address = linker ? module_symbol_address(linker, "_r_debug") : 0;
	struct r_debug state;

	return !address || !space_read(space, address, &state, sizeof state) ||
	       (state.r_map && state.r_state == RT_CONSISTENT);
}

/* At start-up, unlike in dlopen, the libraries have been relocated by now. */
static void note_libraries_mapped(struct space *space)
{
	space->libraries_mapped = true;
	VECTOR_EACH(module, &space->modules)
		(*module)->relocated = true;
}

static void on_change(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct process *process = hit->thread->process;
	struct space *space = process->space;

	if (!is_between_changes(space, hit->site->module))
		return;
	space_scan(hit->thread);
	if (!space->libraries_mapped)
		note_libraries_mapped(space);
	for (size_t i = 0; i < space->processes.count; i++)
		if (process_is_target(space->processes.items[i]))
			match_new_modules(space->processes.items[i]);
}

void loader_watch_module(struct space *space, struct module *module)
{
	static const struct trigger_kind kind = { "library change", ORDER_HOOK, on_change,
						  recipe_for_hook };

	if (module->is_interpreter || (module->is_executable && !space->interpreter_address))
		site_add_trigger_by_name(space, module, LOADER_HOOK_NAME,
					 (struct trigger){ .kind = &kind });
}

void loader_survey_space(struct thread *thread, bool at_exec)
{
	struct space *space = thread->process->space;
	char path[PATH_MAX];

	space->executable_address = procfs_auxiliary_value(thread->tid, AT_ENTRY);
	space->interpreter_address = procfs_auxiliary_value(thread->tid, AT_BASE);
	if (!space->started_as &&
	    memory_copy_in_string(thread->tid, procfs_auxiliary_value(thread->tid, AT_EXECFN), path,
				  sizeof path))
		space->started_as = xstrdup(path_basename(path));
	space_scan(thread);

	if (at_exec)
		space->libraries_mapped = !space->interpreter_address;
	else if (is_between_changes(space, space_module_at(space, space->interpreter_address)))
		note_libraries_mapped(space);
}
