#include "tracer/task/process.h"

#include "base/notice.h"
#include "tracer/task/settings.h"
#include "tracer/task/syscall/short_io.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"
#include "tracer/task/world.h"

struct process *process_create(struct tasks *tasks, pid_t pid, enum process_role role)
{
	struct process *process = xmalloc(sizeof *process);

	*process = (struct process){
		.tasks = tasks, .pid = pid, .lineage = pid, .role = role, .state = PROCESS_RUNNING
	};
	vector_push(&tasks->processes, process);
	return process;
}

void process_destroy(struct process *process)
{
	while (process->threads.count)
		thread_destroy(vector_last(&process->threads));
	vector_deinit(&process->threads);
	process_record_setting(process, CHANGE_ACTIONS, 0);
	vm_leave(process);
	vector_remove_value(&process->tasks->processes, process);
	free(process);
}

struct thread *process_live_thread(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!thread_is_exiting(*thread))
			return *thread;
	return NULL;
}

bool process_is_target(const struct process *process)
{
	return process->role != ROLE_VM_SHARER && !process->is_retained &&
	       process->state != PROCESS_LEAVING && process->state != PROCESS_DISMISSED;
}

bool process_is_traced(const struct process *process)
{
	return process->tasks->is_tracing && process_is_target(process);
}

bool process_dies_with_tracer(const struct process *process)
{
	const struct process *founder = tasks_find_process(process->tasks, process->lineage);

	return process->filtering.is_on || (founder && founder->role == ROLE_COMMAND);
}

static void hold_threads(struct process *process, enum process_state state)
{
	process->state = state;
	process->hold_deadline_ns = world_deadline_ns();
	world_interrupt(process, WORLD_HELD);
}

void process_hold(struct process *process)
{
	hold_threads(process, PROCESS_STOPPING);
}

bool process_is_being_held(const struct process *process)
{
	return process->state == PROCESS_STOPPING || process->state == PROCESS_LEAVING;
}

bool process_is_stopped(const struct process *process)
{
	return world_has_reached(process, WORLD_HELD) && process_live_thread(process);
}

static void resume_threads(struct process *process)
{
	process->state = PROCESS_RUNNING;
	VECTOR_EACH(thread, &process->threads) {
		if (thread_is_held(*thread)) {
			status_on_unhold(&(*thread)->status);
			(*thread)->resume.wants_interrupt_stop |= short_io_is_pending(*thread);
			thread_resume(*thread);
		}
	}
}

void process_resume(struct process *process)
{
	if (process->state == PROCESS_STOPPING && !process->trap_refusal)
		resume_threads(process);
}

void process_start_leaving(struct process *process)
{
	if (process->state != PROCESS_DISMISSED && process->state != PROCESS_UNATTACHED)
		hold_threads(process, PROCESS_LEAVING);
}

/*
 * A VM sharer has no reason to stay without the traced process, and that cannot go while a sharer
 * keeps the traps in their memory. So they leave together.
 */
void process_release(struct process *process)
{
	if (process->role == ROLE_VM_SHARER)
		process_start_leaving(process);
	else
		VECTOR_EACH(sharer, &process->vm->processes)
			process_start_leaving(*sharer);
}

void process_release_because(struct process *process, const char *reason)
{
	if (process_is_target(process))
		notice(process->tasks->notices, "pid %d is no longer traced: %s", process->pid,
		       reason);
	process_release(process);
}

void process_refuse_traps(struct process *process, const char *reason)
{
	if (!process->tasks->needs_no_traps || !process_is_traced(process)) {
		process_release_because(process, reason);
		return;
	}
	process->trap_refusal = reason;
	if (process->state == PROCESS_RUNNING)
		process_hold(process);
}

void process_end_refusal(struct process *process)
{
	if (process->trap_refusal) {
		process->trap_refusal = NULL;
		process_resume(process);
	}
}

void process_set_unattached(struct process *process)
{
	process->state = PROCESS_UNATTACHED;
}

/* Its threads are on their way to their first stop, and need no interrupt. */
static void await_first_stops(struct process *process, enum process_state state)
{
	process->state = state;
	process->hold_deadline_ns = world_deadline_ns();
}

void process_begin_attach(struct process *process)
{
	await_first_stops(process, PROCESS_STOPPING);
}

void process_leave_at_birth(struct process *process)
{
	await_first_stops(process, PROCESS_LEAVING);
}

void process_retain(struct process *process)
{
	process->actions[SIGTRAP] = (struct signal_action){ 0 }; /* no trap will reset it now */
	process->is_retained = true;
	resume_threads(process);
}

void process_dismiss(struct process *process)
{
	process->state = PROCESS_DISMISSED;
}
