/*
 * With traps in a process we have to hear of a few of its system calls, and stopping at every one
 * would slow it down many times over. So the instructions that can make those calls get a trap.
 */
#include "tracer/engine/syscall_hook.h"

#include <sys/syscall.h>

#include "tracer/engine/call_duty.h"
#include "tracer/engine/jump/execname.h"
#include "tracer/engine/jump/globals.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/syscall_probes.h"
#include "tracer/engine/jump/terminal.h"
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
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/virtual_calls.h"
#include "tracer/task/virtual_signals.h"

/*
 * A trap on a call such as epoll_wait() brings three stops, and the call tends to be the heart of a
 * program's loop. So it counts as several hits towards a jump.
 */
enum { HITS_FOR_A_FOLLOWED_CALL = 8 };

static bool makes_child(long number)
{
#ifdef SYS_fork
	if (number == SYS_fork)
		return true;
#endif
	return number == SYS_clone || number == SYS_clone3;
}

static bool is_exec(long number)
{
	return number == SYS_execve || number == SYS_execveat;
}

/*
 * A signal that the program ignores still wakes a traced thread. If another thread, on its way
 * back from any stop, takes the signal first, the sleeper gets EINTR with no stop to tell us of it.
 * The same comes of the tracer's death at such a call's entry stop; see task/displaced_call.h.
 */
static bool may_fail_unseen(const struct space *space, long number)
{
	return (engine_space(space)->has_had_threads || space->vm.rescue.address) &&
	       timeout_fragility(number) == ALWAYS_FAILS;
}

static bool may_concern_tracer(const struct space *space, long number)
{
	return sigtrap_concerns_syscall(number) || number == SYS_prctl || number == SYS_ptrace ||
	       makes_child(number) || is_exec(number) || jump_watches_syscall(number) ||
	       remap_concerns_syscall(number) || execname_watches_syscall(space, number) ||
	       terminal_watches_syscall(space, number) || globals_watch_syscall(space, number);
}

bool syscall_returns_once(long number)
{
#ifdef SYS_vfork
	if (number == SYS_vfork)
		return false;
#endif
	return !makes_child(number) && !is_exec(number) && number != SYS_rt_sigreturn &&
	       number != SYS_exit && number != SYS_exit_group;
}

unsigned syscall_hook_duty(const struct space *space, long number)
{
	const struct tasks *tasks = space->spaces->tasks;
	bool has_probes = space->vm.hooks_see_calls && syscall_set_has(&tasks->filtered, number);
	bool stops_at_all = tasks->traces_syscalls && !space->vm.hooks_see_calls;
	bool is_unrestartable =
		may_fail_unseen(space, number) ||
		(space->vm.hooks_see_calls && timeout_fragility(number) == ALWAYS_FAILS);
	unsigned duty = may_concern_tracer(space, number) ? DUTY_FILTER : 0;

	if ((is_unrestartable && stops_at_all) ||
	    (has_probes && !syscall_probes_fire_inside(space, number)))
		return duty | DUTY_STOP;
	if (!is_unrestartable && !has_probes)
		return duty;
	return duty | DUTY_FOLLOW | (is_unrestartable ? DUTY_REDO : 0);
}

/* True if the tracer must see the call end. */
static bool consult_others(struct hit *hit, const struct syscall_request *request)
{
	struct thread *thread = hit->thread;
	bool must_see_end = is_exec(request->number);

	hit->stay = birth_before_syscall(thread, request) ||
		    privilege_before_syscall(thread, request) ||
		    sandbox_before_syscall(thread, request) ||
		    debugger_before_syscall(thread, request) ||
		    virtual_call_has_to_wait(thread, request);
	if (hit->stay)
		return false;
	if (request->number == SYS_rt_sigreturn && thread->process->is_guarded)
		virtual_before_return(thread);
	syscall_probes_before_call(thread, request);
	globals_before_syscall(thread, request->number);
	must_see_end |= jump_before_syscall(hit, request);
	must_see_end |= execname_before_syscall(thread, request);
	must_see_end |= remap_before_syscall(hit, request);
	return sigtrap_before_syscall(thread, request) || must_see_end;
}

static void on_syscall_instruction(struct hit *hit, const struct trigger *trigger UNUSED)
{
	struct thread *thread = hit->thread;
	struct syscall_request request;

	syscall_about_to_run(thread_registers(thread), &request);
	if (hit->resumption)
		syscall_probes_finish_entry(hit, &request);

	unsigned duty = syscall_hook_duty(thread_space(thread), request.number);
	bool needs_tracer =
		(duty & DUTY_FILTER && consult_others(hit, &request)) || duty & DUTY_STOP;

	/* Hits that would bail out of a jump are no reason to make one. */
	if (needs_tracer && !hit->site->has_probes)
		engine_site(hit->site)->hits = 0;
	for (int i = 0; i < HITS_FOR_A_FOLLOWED_CALL && !needs_tracer && duty & DUTY_FOLLOW; i++)
		jump_count_stop(thread, hit->site);
	thread->call.watched |= needs_tracer || (duty & DUTY_FOLLOW && !hit->stay);
	thread->call.is_next = !hit->stay && may_fail_unseen(thread_space(thread), request.number);
}

static void on_end_of_call(struct hit *hit, const struct trigger *trigger UNUSED)
{
	syscall_probes_finish_call(hit);
}

static const char *describe_end_of_call(struct recipe *recipe)
{
	recipe->kind = STEP_SYSCALL_END;
	recipe->may_repeat = true;
	return NULL;
}

static const struct trigger_kind end_kind = { "end of a system call", ORDER_HOOK, on_end_of_call,
					      describe_end_of_call };

static bool has_end(const struct space *space, const struct site *site)
{
	return site_has_trigger(map_get(&space->sites, site->address + arch.syscall_size),
				&end_kind);
}

static const char *describe_syscall_hook(struct recipe *recipe)
{
	recipe->kind = STEP_SYSCALL;
	recipe->may_repeat = true;
	if (has_end(recipe->space, recipe->site))
		recipe->resume_pc = recipe->site->address + arch.syscall_size;
	return NULL;
}

static const struct trigger_kind hook_kind = { "system call", ORDER_HOOK, on_syscall_instruction,
					       describe_syscall_hook };

bool syscall_hook_add(struct space *space, struct module *module)
{
	size_t count;
	const struct syscall_site *sites = survey_syscalls(module->image->survey, &count);
	bool has_all = true;

	for (const struct syscall_site *site = sites; site < sites + count; site++) {
		if (site->number >= 0 && !syscall_hook_duty(space, site->number))
			continue;
		site_add_trigger(space, module, site->address,
				 (struct trigger){ &hook_kind, NULL, site });
		has_all &= site_has_trigger(map_get(&space->sites, module->bias + site->address),
					    &hook_kind);
	}
	return has_all;
}

bool syscall_hook_add_all(struct space *space)
{
	bool has_all = true;

	VECTOR_EACH(module, &space->modules)
		if ((*module)->hooked || ((*module)->is_vdso && space->vm.hooks_see_calls))
			has_all &= syscall_hook_add(space, *module);
	sites_plant(space);
	jump_note_duties(space);
	MAP_EACH(entry, &space->sites) {
		const struct site *site = entry->value;

		has_all &= site->planted || site->jumps || !site_has_trigger(site, &hook_kind);
	}
	return has_all;
}

bool syscall_hook_lacks_end(const struct space *space, const struct site *site)
{
	VECTOR_EACH(trigger, site_triggers(site))
		if (trigger->kind == &hook_kind)
			return syscall_returns_once(
				       ((const struct syscall_site *)trigger->data)->number) &&
			       !has_end(space, site);
	return false;
}

bool syscall_hook_follows_call(const struct space *space, const struct site *site)
{
	VECTOR_EACH(trigger, site_triggers(site)) {
		const struct syscall_site *call = trigger->data;

		if (trigger->kind == &hook_kind && call->number >= 0)
			return (syscall_hook_duty(space, call->number) &
				(DUTY_FOLLOW | DUTY_FILTER)) == DUTY_FOLLOW;
	}
	return false;
}

void syscall_hook_add_end(struct space *space, const struct site *site)
{
	site_add_trigger(space, site->module,
			 site->address + arch.syscall_size - site->module->bias,
			 (struct trigger){ .kind = &end_kind });
}

void syscall_hook_note_new_thread(struct space *space)
{
	if (!space->vm.takes_traps || engine_space(space)->has_had_threads)
		return;
	engine_space(space)->has_had_threads = true;
	syscall_hook_add_all(space);
}
