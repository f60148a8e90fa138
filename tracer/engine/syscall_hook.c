/*
 * With traps in a process we have to hear of a few of its system calls, and stopping at every one
 * would slow it down many times over. So the instructions that can make those calls get a trap.
 */
#include "tracer/engine/syscall_hook.h"

#include <sys/syscall.h>

#include "tracer/engine/jump/jump.h"
#include "tracer/engine/remap.h"
#include "tracer/engine/state.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/step_kind.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/birth.h"
#include "tracer/space/module.h"
#include "tracer/space/plant.h"
#include "tracer/space/space.h"
#include "tracer/task/debugger.h"
#include "tracer/task/privilege.h"
#include "tracer/task/sandbox.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/syscall/set.h"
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
	return engine_space(space)->has_had_threads && timeout_fragility(number) == ALWAYS_FAILS;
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
	const struct space *space = thread_space(thread);
	struct syscall_request request;

	syscall_about_to_run(thread_registers(thread), &request);
	if (!is_of_interest(space, request.number))
		return;
	birth_before_syscall(thread, &request);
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

void syscall_hook_list(const struct space *space, struct syscall_set *out)
{
	*out = (struct syscall_set){ 0 };
	for (long number = 0; number < SYSCALL_SET_SIZE; number++)
		if (is_of_interest(space, number))
			syscall_set_add(out, number);
}

void syscall_hook_add(struct space *space, struct module *module)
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

void syscall_hook_note_new_thread(struct space *space)
{
	if (!space->vm.takes_traps || engine_space(space)->has_had_threads)
		return;
	engine_space(space)->has_had_threads = true;
	VECTOR_EACH(module, &space->modules)
		if ((*module)->hooked)
			syscall_hook_add(space, *module);
	sites_plant(space);
}
