/*
 * Leaving takes three steps, in this order:
 *
 *  1. Every thread of the address space is brought to an interrupt stop, so that no trap is
 * pending. Until then events are handled as ever, so threads born meanwhile are caught as well.
 *  2. Traps come out, threads move from slots back to the program's code, slots are unmapped.
 *  3. The threads are detached.
 *
 * A thread in vfork cannot be stopped. While it is traced, its child's SIGCHLD could make a call of
 * a freed thread fail (see attach_order.c), so the others wait for it. But the child may be waiting
 * for them, so after a second they go, and it follows when it wakes. One that hangs for good is
 * left to the kernel, which lets it go when we exit.
 */
#include "tracer/run/release.h"

#include "tracer/engine/jump/jump.h"
#include "tracer/os/procfs.h"
#include "tracer/run/core.h"
#include "tracer/run/events.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/attach_order.h"
#include "tracer/task/debugger.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/thread.h"

static void start_leaving(struct process *process)
{
	if (process->course != COURSE_DISMISSED && process->course != COURSE_UNATTACHED)
		process_stop_threads(process, COURSE_LEAVING);
}

/* VM sharers have no reason to stay without it, and it cannot go while they keep the traps in. */
void release_process(struct process *process)
{
	if (process->role == ROLE_VM_SHARER)
		start_leaving(process);
	else
		VECTOR_EACH(sharer, &process->space->processes)
			start_leaving(*sharer);
}

void release_with_notice(struct process *process, const char *reason)
{
	if (process_is_target(process))
		tracer_notice(process->tracer, "pid %d is no longer traced: %s", process->pid,
			      reason);
	release_process(process);
}

static struct thread *held_thread(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if ((*thread)->parked && (*thread)->at_interrupt_stop)
			return *thread;
	return NULL;
}

/* False if some thread is inside a system call that may have been made from a slot. */
static bool vacate_slots(const struct space *space)
{
	bool vacated = true;

	VECTOR_EACH(process, &space->processes) {
		VECTOR_EACH(each, &(*process)->threads) {
			struct thread *thread = *each;

			if (thread->parked)
				thread_set_pc(thread, slots_true_pc(&space->slots,
								    thread_position(thread).pc));
			else if (!thread->exiting)
				vacated = false;
		}
	}
	return vacated;
}

static void restore(struct process *process)
{
	struct space *space = process->space;
	struct thread *helper = held_thread(process);

	if (!space->restored) {
		if (helper && space->prepared)
			space_scan(helper); /* a library may be halfway out */
		if (process->role != ROLE_VM_SHARER && process->tracer->session)
			sites_report_lost_traps(space);
		space_restore(space);
		VECTOR_EACH(sharer, &space->processes)
			if (held_thread(*sharer))
				sigtrap_repair_action(held_thread(*sharer));
	}
	if (vacate_slots(space) && helper)
		slots_unmap(helper);
}

/* A command is our child, so its end is reported even when it is not traced. */
static void dismiss_command(struct process *process)
{
	while (process->threads.count)
		thread_destroy(vector_last(&process->threads));
	thread_join_process(thread_create(process->tracer, process->pid), process);
	process->threads.items[0]->exiting = true;
	process->course = COURSE_DISMISSED;
	space_vacate(process);
}

static void detach_held_threads(struct process *process)
{
	AUTO_VECTOR struct pid_list tids = { 0 };

	VECTOR_EACH(thread, &process->threads) {
		if ((*thread)->parked) {
			restart_before_detach(*thread);
			vector_push(&tids, (*thread)->tid);
		}
	}
	attach_order_sort(process, &tids);
	while (tids.count) {
		struct thread *thread = map_get(&process->tracer->threads, vector_pop(&tids));

		if (thread_detach(thread))
			thread_destroy(thread);
	}
}

/* A first thread that has exited cannot be detached, and is left to the kernel. */
static bool holds_threads(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!(*thread)->exiting || (*thread)->tid != process->pid || (*thread)->has_report)
			return true;
	return false;
}

static void retain(struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		jump_before_detach(*thread);
	space_vacate(process);
	process->sigtrap_action = (struct signal_action){ 0 }; /* no trap will reset it now */
	process->is_retained = true;
	process->course = COURSE_STOPPING;
	process_resume(process);
}

static bool awaits_vfork(struct process *process)
{
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (!process->detach_due_ns)
		process->detach_due_ns = now_ns + NS_PER_SECOND;
	VECTOR_EACH(thread, &process->threads)
		if ((*thread)->in_vfork && !(*thread)->exiting && !(*thread)->stuck)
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
		if (!(*thread)->parked)
			return;
	if (process->space->prepared)
		return;
	detach_held_threads(process);
	if (process->threads.count == 0) {
		process->course = COURSE_UNATTACHED;
		process->space->is_provisional = true;
	}
}

static void kill_command(struct process *process)
{
	if (kill(process->pid, SIGKILL) == 0)
		process->course = COURSE_DISMISSED;
	else
		process_destroy(process); /* it has taken on another user's identity */
}

static bool space_is_kept(const struct space *space)
{
	VECTOR_EACH(process, &space->processes)
		if ((*process)->course == COURSE_RUNNING || (*process)->course == COURSE_STOPPING)
			return true;
	return false;
}

static bool space_is_stopped(const struct space *space)
{
	VECTOR_EACH(process, &space->processes)
		if ((*process)->course == COURSE_LEAVING && !process_is_stopped(*process))
			return false;
	return true;
}

static void release_if_stopped(struct process *process)
{
	struct space *space = process->space;
	bool is_kept = space_is_kept(space);

	if (!process_is_stopped(process) || debugger_has_to_wait(process) ||
	    (!is_kept && !space->restored && !space_is_stopped(space)))
		return;
	if (process->role == ROLE_COMMAND && process->tracer->leaving) {
		kill_command(process);
		return;
	}
	if (process->filtering.is_on && process->tracer->leaving) {
		tracer_notice(process->tracer, "-x seccomp: killing the command's children, which "
					       "cannot run without the tracer");
		kill_command(process);
		return;
	}
	if (!is_kept)
		restore(process);
	if (process->filtering.is_on)
		retain(process);
	else
		let_go(process);
}

static void release_each_stopped(struct tracer *tracer)
{
	for (size_t i = tracer->processes.count; i-- > 0;)
		if (tracer->processes.items[i]->course == COURSE_LEAVING)
			release_if_stopped(tracer->processes.items[i]);
}

/* A process that waits for another to be let go may come first in the list. */
void release_stopped(struct tracer *tracer)
{
	bool has_debugger = false;

	release_each_stopped(tracer);
	VECTOR_EACH(process, &tracer->processes)
		has_debugger |= (*process)->debuggee != 0;
	if (has_debugger)
		release_each_stopped(tracer);
}

static bool only_stuck_threads_remain(struct tracer *tracer, pid_t pid UNUSED)
{
	release_stopped(tracer);
	VECTOR_EACH(process, &tracer->processes)
		VECTOR_EACH(thread, &(*process)->threads)
			if ((!(*thread)->stuck || (*thread)->has_report) &&
			    (!(*thread)->exiting || !process_live_thread(*process)))
				return false;
	return true;
}

void release_all(struct tracer *tracer)
{
	tracer->leaving = true;
	for (size_t i = tracer->processes.count; i-- > 0;) {
		struct process *process = tracer->processes.items[i];

		if (process->course == COURSE_DISMISSED)
			kill_command(process);
		else if (process->course == COURSE_UNATTACHED)
			process_destroy(process);
		else
			start_leaving(process);
	}
	events_run_until(tracer, only_stuck_threads_remain, 0);
	while (tracer->processes.count) {
		struct process *process = vector_last(&tracer->processes);

		if (process->role != ROLE_COMMAND)
			tracer_notice(tracer,
				      "a thread of pid %d hangs in the kernel; it is free once the "
				      "tracer has exited",
				      process->pid);
		process_destroy(process);
	}
}
