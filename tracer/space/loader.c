#include "tracer/space/loader.h"

#include <limits.h>
#include <link.h>

#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

/* A dynamic linker that does not export its state calls the hook only when it is done. */
static bool is_between_changes(const struct space *space, const struct module *linker)
{
	uint64_t address = linker ? module_symbol_address(linker, "_r_debug") : 0;
	struct r_debug state;

	return !address || !vm_read(&space->vm, address, &state, sizeof state) ||
	       (state.r_map && state.r_state == RT_CONSISTENT);
}

/* At start-up, unlike in dlopen, the libraries have been relocated by now. */
static void note_libraries_mapped(struct space *space)
{
	space->libraries_mapped = true;
	VECTOR_EACH(module, &space->modules)
		(*module)->relocated = true;
}

/* `ld.so PROGRAM` makes the kernel take the dynamic linker for the executable. */
static bool is_linker_run_by_hand(const struct space *space, const struct module *module)
{
	const struct object *object = module->image->object;

	return !space->interpreter_address && object_soname(object) &&
	       !object_interpreter(object) && module_linked_address(module, LOADER_HOOK_NAME);
}

/* libc has an interpreter too, so that it can be run to print its version. */
static bool looks_like_a_program(const struct module *module)
{
	return object_interpreter(module->image->object) && !object_soname(module->image->object);
}

void loader_identify_module(struct space *space, struct module *module)
{
	bool has_entry = range_contains(module->range, space->vm.entry_address);

	if (has_entry && is_linker_run_by_hand(space, module))
		space->interpreter_address = space->vm.entry_address;
	module->is_interpreter = range_contains(module->range, space->interpreter_address);
	module->is_executable = has_entry && !module->is_interpreter;
}

/* The dynamic linker, if it was run by hand, has mapped the program like a library. */
void loader_identify_program(struct space *space)
{
	VECTOR_EACH(module, &space->modules) {
		if (looks_like_a_program(*module) && !space_executable(space) &&
		    space->interpreter_address == space->vm.entry_address) {
			(*module)->is_executable = true;
			free(space->started_as);
			space->started_as = xstrdup((*module)->image->name);
		}
	}
}

void loader_survey_space(struct process *process, pid_t tid, bool at_exec)
{
	struct space *space = process_space(process);
	char path[PATH_MAX];

	space->vm.entry_address = procfs_auxiliary_value(tid, AT_ENTRY);
	if (!space->interpreter_address)
		space->interpreter_address = procfs_auxiliary_value(tid, AT_BASE);
	space->heap_start = task_stat(tid, STAT_HEAP_START);
	if (!space->started_as &&
	    memory_copy_in_string(tid, procfs_auxiliary_value(tid, AT_EXECFN), path, sizeof path))
		space->started_as = xstrdup(path_basename(path));
	space_scan_process(process, tid);

	if (at_exec)
		space->libraries_mapped = !space->interpreter_address;
	else if (is_between_changes(space, space_module_at(space, space->interpreter_address)))
		note_libraries_mapped(space);
}

bool loader_note_change(struct thread *thread, const struct module *linker)
{
	struct space *space = thread_space(thread);

	if (!is_between_changes(space, linker))
		return false;
	space_scan(thread);
	if (!space->libraries_mapped)
		note_libraries_mapped(space);
	return true;
}
