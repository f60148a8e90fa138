/*
 * With traps in a process we have to hear of a few of its system calls, and stopping at every one
 * would slow it down many times over. So the instructions that can make those calls get a trap.
 */
#include "tracer/run/hooks.h"

#include <sys/syscall.h>

#include "base/error.h"
#include "tracer/engine/jump/agent/shared.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/remap.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/run/core.h"
#include "tracer/run/lifecycle.h"
#include "tracer/run/release.h"
#include "tracer/run/search/search.h"
#include "tracer/space/loader.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/debugger.h"
#include "tracer/task/inferior.h"
#include "tracer/task/privilege.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/thread.h"

static bool is_exec(long number)
{
	return number == SYS_execve || number == SYS_execveat;
}

/*
 * A signal that the program ignores still wakes a traced thread. If another thread, on its way
 * back from any stop, takes the signal first, the sleeper gets EINTR with no stop to tell us of it.
 */
static bool may_fail_unseen(const struct space *space, long number)
{
	return space->has_had_threads && timeout_fragility(number) == ALWAYS_FAILS;
}

static bool is_of_interest(const struct space *space, long number)
{
	return sigtrap_concerns_syscall(number) || number == SYS_prctl || number == SYS_ptrace ||
	       number == SYS_clone || number == SYS_clone3 || is_exec(number) ||
	       jump_watches_syscall(number) || remap_concerns_syscall(number) ||
	       may_fail_unseen(space, number);
}

static void on_syscall_instruction(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct thread *thread = hit->thread;
	const struct space *space = thread->process->space;
	struct syscall_request request;

	syscall_about_to_run(thread_registers(thread), &request);
	if (!is_of_interest(space, request.number))
		return;
	lifecycle_before_syscall(thread, &request);
	hit->stay = privilege_before_syscall(thread, &request) ||
		    sandbox_before_syscall(thread, &request) ||
		    debugger_before_syscall(thread, &request);
	if (hit->stay)
		return;
	thread->call.watched |= jump_before_syscall(hit, &request);
	thread->call.watched |= remap_before_syscall(hit, &request);
	thread->call.watched |= sigtrap_before_syscall(thread, &request) ||
				is_exec(request.number) || may_fail_unseen(space, request.number);
}

static const char *describe_syscall_hook(struct recipe *recipe)
{
	recipe->kind = STEP_SYSCALL;
	return NULL;
}

void hooks_list_syscalls(const struct space *space, struct syscall_set *out)
{
	*out = (struct syscall_set){ 0 };
	for (long number = 0; number < WATCHABLE_SYSCALLS; number++)
		if (is_of_interest(space, number))
			out->bits[number / 64] |= UINT64_C(1) << number % 64;
}

static void watch_syscalls(struct space *space, struct module *module)
{
	static const struct trigger_kind kind = { "system call", ORDER_HOOK, on_syscall_instruction,
						  describe_syscall_hook };
	size_t count;
	const struct syscall_site *sites = survey_syscalls(module->image->survey, &count);

	for (size_t i = 0; i < count; i++)
		if (sites[i].number < 0 || is_of_interest(space, sites[i].number))
			site_add_trigger(space, module, sites[i].address,
					 (struct trigger){ .kind = &kind });
}

/* Slots are mapped now because later the target may have a seccomp filter that forbids it. */
static struct error *prepare_space(struct thread *thread)
{
	struct space *space = thread->process->space;

	VECTOR_EACH(process, &space->processes) {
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
	slots_reserve_near(thread, space->entry_address);
	if (space->interpreter_address)
		slots_reserve_near(thread, space->interpreter_address);
	space->has_had_threads = thread->process->threads.count > 1;
	space->prepared = true;
	return NULL;
}

static void give_up(struct process *process, const char *reason)
{
	if (process->role == ROLE_ATTACHED && !process->tracer->session)
		tracer_fail(process->tracer, error_create("cannot put probes into pid %d: %s",
							  process->pid, reason));
	else
		release_with_notice(process, reason);
}

void hooks_survey(const struct space *space)
{
	size_t count;

	VECTOR_EACH(module, &space->modules)
		if (!(*module)->is_vdso)
			survey_syscalls((*module)->image->survey, &count);
}

void hooks_install(struct thread *thread)
{
	struct space *space = thread->process->space;
	AUTO_ERROR struct error *refusal = space->prepared ? NULL : prepare_space(thread);

	if (refusal) {
		give_up(thread->process, refusal->message);
		return;
	}
	VECTOR_EACH(each, &space->modules) {
		struct module *module = *each;

		space_raise_semaphores(space, module);
		if (module->hooked || module->is_vdso)
			continue;
		module->hooked = true;
		loader_watch_module(space, module);
		watch_syscalls(space, module);
		tail_calls_watch_module(space, module);
	}
	sites_plant(space);
}

void hooks_install_if_expected(struct process *process)
{
	struct thread *thread = space_thread_in_hand(process->space);

	if (thread && !process->space->prepared && !search_takes_all(process->tracer) &&
	    debugger_is_expected(process->space))
		hooks_install(thread);
}

void hooks_note_new_thread(struct space *space)
{
	if (!space->prepared || space->has_had_threads)
		return;
	space->has_had_threads = true;
	VECTOR_EACH(module, &space->modules)
		if ((*module)->hooked)
			watch_syscalls(space, *module);
	sites_plant(space);
}
