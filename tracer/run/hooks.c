#include "tracer/run/hooks.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/object.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/syscall_hook.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/probe/trigger.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"
#include "tracer/run/search/search.h"
#include "tracer/space/loader.h"
#include "tracer/space/module.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/sandbox.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

static void on_library_change(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct process *process = hit->thread->process;
	struct space *space = process_space(process);

	if (!loader_note_change(hit->thread, hit->site->module))
		return;
	for (size_t i = 0; i < space->vm.processes.count; i++)
		if (process_is_target(space->vm.processes.items[i]))
			enable_new_modules(space->vm.processes.items[i]);
	if (thread_is_stopped(hit->thread))
		hooks_install(hit->thread);
}

/* The dynamic linker calls a function of its own, for debuggers, around each change. */
static void watch_loader(struct space *space, struct module *module)
{
	static const struct trigger_kind kind = { "library change", ORDER_HOOK, on_library_change,
						  recipe_for_hook };

	if (module->is_interpreter || (module->is_executable && !space->interpreter_address))
		site_add_trigger_by_name(space, module, LOADER_HOOK_NAME,
					 (struct trigger){ .kind = &kind });
}

static struct error *prepare_space(struct thread *thread)
{
	struct space *space = thread_space(thread);

	VECTOR_EACH(process, &space->vm.processes) {
		VECTOR_EACH(each, &(*process)->threads) {
			sigtrap_learn_mask(*each);
			sandbox_learn(*each);
		}
	}
	TRY(sandbox_refuse_traps(thread));
	if (inferior_finds_frozen(thread))
		return error_create(
			"its cgroup is frozen, as in a paused container; thaw it first");
	sigtrap_learn_action(thread);
	space->vm.takes_traps = true;

	struct error *refusal = rescue_install(thread);
	space->vm.takes_traps = !refusal;
	TRY(refusal);
	engine_prepare_space(thread);
	return NULL;
}

static void give_up(struct process *process, const char *reason)
{
	if (process->role == ROLE_ATTACHED && !tracer_of(process->tasks)->probes.session)
		tasks_fail(process->tasks,
			   error_create("cannot put probes into pid %d: %s", process->pid, reason));
	else
		process_release_because(process, reason);
}

void hooks_survey(const struct space *space)
{
	size_t count;

	VECTOR_EACH(module, &space->modules)
		if (!(*module)->is_vdso)
			survey_syscalls((*module)->image->survey, &count);
}

static struct error *install(struct thread *thread)
{
	struct space *space = thread_space(thread);
	bool is_first = !space->vm.takes_traps;

	if (is_first)
		TRY(prepare_space(thread));
	VECTOR_EACH(each, &space->modules) {
		struct module *module = *each;

		semaphores_raise(space, module);
		if (module->hooked || module->is_vdso)
			continue;
		module->hooked = true;
		watch_loader(space, module);
		syscall_hook_add(space, module);
		tail_calls_watch_module(space, module);
	}
	sites_plant(space);

	/* With only some hooks in, a thread could have blocked SIGTRAP unseen. */
	for (size_t i = 0; is_first && i < space->vm.processes.count; i++)
		process_clear_checkpoints(space->vm.processes.items[i]);
	return NULL;
}

void hooks_install(struct thread *thread)
{
	AUTO_ERROR struct error *refusal = install(thread);

	if (refusal)
		give_up(thread->process, refusal->message);
}

bool hooks_try_install(struct thread *thread)
{
	if (search_takes_all(tracer_of(thread->tasks)) && !thread->process->vm->takes_traps)
		return false;

	AUTO_ERROR struct error *refusal = install(thread);
	return !refusal;
}

static bool has_dynamic_string(const struct space *space, const char *start)
{
	const struct module *executable = space_executable(space);
	struct range range;

	if (!executable || !object_section(executable->image->object, ".dynstr", &range))
		return false;

	const uint8_t *strings = object_view(executable->image->object, range);
	return strings && memmem(strings, range.end - range.start, start, strlen(start));
}

/* A sanitizer shows by its library, or by its functions if it is linked statically. */
static bool debugger_is_expected(const struct space *space)
{
	static const char *const signs[] = { "libasan.so", "liblsan.so", "__asan_init", "__lsan_" };

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (has_dynamic_string(space, signs[i]))
			return true;
	return tasks_follow_children(space->spaces->tasks) &&
	       !space->spaces->tasks->traces_syscalls && has_dynamic_string(space, "ptrace");
}

static bool has_epoll_descriptor(pid_t pid)
{
	AUTO_VECTOR struct pid_list fds = { 0 };

	procfs_descriptors(pid, &fds);
	VECTOR_EACH(fd, &fds) {
		AUTO_FREE char *name = xasprintf("fd/%d", *fd);
		AUTO_FREE char *file = procfs_link(pid, name);

		if (file && text_equal(file, "anon_inode:[eventpoll]"))
			return true;
	}
	return false;
}

bool hooks_find_epoll(const struct process *process)
{
	return has_dynamic_string(process_space(process), "epoll_") ||
	       has_epoll_descriptor(process->pid);
}

bool hooks_guard_event_loop(const struct process *process)
{
	const struct tasks *tasks = process->tasks;

	return tasks->traces_syscalls && !tasks->options->unguarded &&
	       !process_dies_with_tracer(process) && !search_takes_all(tracer_of(tasks)) &&
	       hooks_find_epoll(process);
}

void hooks_install_if_expected(struct process *process)
{
	struct thread *thread = vm_stopped_thread(process->vm);

	if (!thread || process->vm->takes_traps || search_takes_all(tracer_of(process->tasks)))
		return;
	if (debugger_is_expected(process_space(process)))
		hooks_install(thread);
	else if (hooks_guard_event_loop(process))
		error_free(install(thread)); /* its probes work without that */
}
