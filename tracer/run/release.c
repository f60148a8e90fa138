/*
 * Leaving takes three steps, in this order:
 *
 *	1. Every thread of the address space is brought to an interrupt stop, so that no trap is
 *	   pending. Until then events are handled as ever, so new threads are caught too.
 *	2. Under checkpoints, the undo log is replayed: jumps come out and the agent is
 *	   unmapped, then traps and semaphores. The program gets its signal actions and masks back.
 *	   Threads move from slots back to its code, and slots and the rescue are unmapped.
 *	3. The threads are detached.
 *
 * A thread in vfork cannot be stopped. While it is traced, its child's SIGCHLD could make a system
 * call of a detached thread fail (see attach_order.c), so the others wait for it. But the child may
 * be waiting for them, so after a second they go, and it follows when it wakes. One that hangs for
 * good is left to the kernel, which lets it go when we exit.
 */
#include "tracer/run/release.h"

#include "base/error.h"
#include "base/notice.h"
#include "tracer/engine/engine.h"
#include "tracer/os/procfs.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"
#include "tracer/run/events.h"
#include "tracer/space/loader.h"
#include "tracer/space/restore.h"
#include "tracer/space/space.h"
#include "tracer/task/attach_order.h"
#include "tracer/task/debugger.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/virtual_signals.h"
#include "tracer/task/vm.h"

static struct thread *held_thread(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (thread_is_held(*thread) && thread_is_at_interrupt_stop(*thread))
			return *thread;
	return NULL;
}

static void restore(struct process *process)
{
	struct space *space = process_space(process);
	struct thread *caller = held_thread(process);

	if (!space->restored) {
		if (caller && space->vm.takes_traps)
			space_scan(caller); /* a library may be halfway out */
		if (process->role != ROLE_VM_SHARER && tracer_of(process->tasks)->probes.session)
			space_report_lost_sites(space);
		VECTOR_EACH(sharer, &space->vm.processes)
			process_set_checkpoints(*sharer);
		engine_restore_code(space);
		VECTOR_EACH(sharer, &space->vm.processes) {
			virtual_signals_end(*sharer, held_thread(*sharer));
			if (held_thread(*sharer))
				sigtrap_repair_action(held_thread(*sharer));
		}
	}
	virtual_signals_end(process, caller);
	engine_unmap(space, caller);
	if (caller)
		rescue_remove(caller);
}

/* A command is our child, so its end is reported even when it is not traced. */
static void dismiss_command(struct process *process)
{
	while (process->threads.count)
		thread_destroy(vector_last(&process->threads));
	thread_join_process(thread_create(process->tasks, process->pid), process);
	status_on_exit(&process->threads.items[0]->status);
	process_dismiss(process);
	space_vacate(process);
}

static void detach_held_threads(struct process *process)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	AUTO_VECTOR struct attach_order order = { 0 };

	VECTOR_EACH(thread, &process->threads) {
		if (thread_is_held(*thread)) {
			restart_before_detach(*thread);
			vector_push(&tids, (*thread)->tid);
		}
	}
	attach_order_rank(&order, process, &tids);
	while (order.count) {
		struct thread *thread = map_get(&process->tasks->threads, vector_pop(&order).tid);

		engine_before_detach(thread);
		if (thread_detach(thread))
			thread_destroy(thread);
	}
}

/* A first thread that has exited cannot be detached, and is left to the kernel. */
static bool holds_threads(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!thread_is_exiting(*thread) || (*thread)->tid != process->pid ||
		    thread_is_queued(*thread))
			return true;
	return false;
}

/* A process with our seccomp filter cannot run without a tracer, so it stays, with no probes. */
static void retain(struct process *process)
{
	VECTOR_EACH(thread, &process->threads) {
		engine_before_detach(*thread);
		if (thread_is_stopped(*thread))
			settings_replay(*thread, CHANGE_ANCHOR);
	}
	space_vacate(process);
	process_retain(process);
}

static bool awaits_vfork(struct process *process)
{
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (!process->detach_due_ns)
		process->detach_due_ns = now_ns + NS_PER_SECOND;
	VECTOR_EACH(thread, &process->threads)
		if ((*thread)->status.block == BLOCK_VFORK && !thread_is_exiting(*thread))
			return now_ns < process->detach_due_ns;
	return false;
}

static void let_go(struct process *process)
{
	if (awaits_vfork(process))
		return;
	detach_held_threads(process);
	if (holds_threads(process))
		return;
	if (process->role == ROLE_COMMAND)
		dismiss_command(process);
	else
		process_destroy(process);
}

/* A thread in vfork cannot be detached, so the others stay too. */
void release_for_now(struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!thread_is_held(*thread))
			return;
	if (process->vm->takes_traps)
		return;
	rescue_remove_early(process);
	detach_held_threads(process);
	if (process->threads.count == 0) {
		process_set_unattached(process);
		process_space(process)->is_provisional = true;
	}
}

static void kill_command(struct process *process)
{
	if (kill(process->pid, SIGKILL) == 0)
		process_dismiss(process);
	else
		process_destroy(process); /* it has taken on another user's identity */
}

/* Whether another process that is still traced runs in the space. */
static bool space_is_kept(const struct space *space)
{
	VECTOR_EACH(process, &space->vm.processes)
		if ((*process)->state == PROCESS_RUNNING || (*process)->state == PROCESS_STOPPING)
			return true;
	return false;
}

static bool space_is_stopped(const struct space *space)
{
	VECTOR_EACH(process, &space->vm.processes)
		if ((*process)->state == PROCESS_LEAVING && !process_is_stopped(*process))
			return false;
	return true;
}

static void release_if_stopped(struct process *process)
{
	struct space *space = process_space(process);
	bool is_kept = space_is_kept(space);

	if (!process_is_stopped(process) || debugger_has_to_wait(process) ||
	    (!is_kept && !space->restored && !space_is_stopped(space)))
		return;
	if (process->role == ROLE_COMMAND && process->tasks->leaving) {
		kill_command(process);
		return;
	}
	if (process->filtering.is_on && process->tasks->leaving) {
		notice(process->tasks->notices, "-x seccomp: killing the command's children, which "
						"cannot run without the tracer");
		kill_command(process);
		return;
	}
	if (is_kept)
		virtual_signals_end(process, held_thread(process));
	else
		restore(process);
	if (process->filtering.is_on)
		retain(process);
	else
		let_go(process);
}

static bool is_wholly_held(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (thread_is_blocked(*thread))
			return false;
	return process->vm->processes.count == 1 && held_thread(process);
}

/* Steps 1 and 2 without the third. The process goes on in a space that never gets hooks. */
static void shed_traps(struct process *process)
{
	if (!is_wholly_held(process)) {
		process_release_because(process, process->trap_refusal);
		return;
	}
	pid_t tid = held_thread(process)->tid;

	restore(process);
	space_vacate(process);
	process_space(process)->restored = true;
	process->actions[SIGTRAP] = (struct signal_action){ 0 }; /* no trap will reset it now */

	AUTO_ERROR struct error *error = vm_open(process);
	if (error) {
		process_release_because(process, error->message);
		return;
	}
	loader_survey_space(process, tid, false);
	enable_new_modules(process);
	process_end_refusal(process);
}

static void release_each_stopped(struct tracer *tracer)
{
	for (size_t i = tracer->tasks.processes.count; i-- > 0;) {
		struct process *process = tracer->tasks.processes.items[i];

		if (process->state == PROCESS_STOPPING && process->trap_refusal &&
		    process_is_stopped(process))
			shed_traps(process);
		if (process->state == PROCESS_LEAVING)
			release_if_stopped(process);
	}
}

/* A process that waits for another to be let go may come first in the list. */
void release_stopped(struct tracer *tracer)
{
	bool has_debugger = false;

	release_each_stopped(tracer);
	VECTOR_EACH(process, &tracer->tasks.processes)
		has_debugger |= (*process)->debuggee != 0;
	if (has_debugger)
		release_each_stopped(tracer);
}

static bool only_stuck_threads_remain(struct tracer *tracer, pid_t pid UNUSED)
{
	release_stopped(tracer);
	VECTOR_EACH(process, &tracer->tasks.processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if (((*thread)->status.block != BLOCK_STUCK || thread_is_queued(*thread)) &&
			    (!thread_is_exiting(*thread) || !process_live_thread(*process)))
				return false;
	return true;
}

void release_all(struct tracer *tracer)
{
	tracer->tasks.leaving = true;
	for (size_t i = tracer->tasks.processes.count; i-- > 0;) {
		struct process *process = tracer->tasks.processes.items[i];

		if (process->state == PROCESS_DISMISSED)
			kill_command(process);
		else if (process->state == PROCESS_UNATTACHED)
			process_destroy(process);
		else
			process_start_leaving(process);
	}
	events_run_until(tracer, only_stuck_threads_remain, 0);
	while (tracer->tasks.processes.count) {
		struct process *process = vector_last(&tracer->tasks.processes);

		if (process->role != ROLE_COMMAND)
			notice(&tracer->notices,
			       "a thread of pid %d hangs in the kernel; it is free once the "
			       "tracer has exited",
			       process->pid);
		process_destroy(process);
	}
}
