#include "tracer/task/world.h"

#include <unistd.h>

#include "base/clock.h"
#include "tracer/os/procfs.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/wait.h"

enum { PATIENCE_NS = NS_PER_SECOND };

static bool can_run_code(const struct thread *thread)
{
	return thread_is_running(thread) && !thread_is_exiting(thread) &&
	       !thread_is_blocked(thread);
}

/* A first thread that has exited gives no wait event until all the others have. */
static bool counts_as_held(const struct thread *thread)
{
	if (thread_is_exiting(thread))
		return thread->tid == thread->process->pid;
	return !thread_is_queued(thread) && (thread_is_held(thread) || thread_is_blocked(thread));
}

static bool has_reached(const struct thread *thread, enum world_goal goal)
{
	bool stops_at_exit = thread->entries_are_seen && thread->call.phase != CALL_NONE;

	if (goal == WORLD_HELD)
		return counts_as_held(thread);
	return !can_run_code(thread) || (goal == WORLD_IN_KERNEL && stops_at_exit);
}

/* A blocked thread is not waited for, but a hold may still be on when it wakes. */
void world_interrupt(struct process *process, enum world_goal goal)
{
	VECTOR_EACH(thread, &process->threads)
		if (goal == WORLD_HELD || !has_reached(*thread, goal))
			thread_interrupt(*thread);
}

bool world_has_reached(const struct process *process, enum world_goal goal)
{
	VECTOR_EACH(thread, &process->threads)
		if (!has_reached(*thread, goal))
			return false;
	return true;
}

bool world_awaits_interrupt_stop(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if ((*thread)->resume.wants_interrupt_stop && !counts_as_held(*thread))
			return true;
	return false;
}

uint64_t world_deadline_ns(void)
{
	return clock_now_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
}

static void excuse_if_stuck(struct thread *thread, uint64_t deadline_ns)
{
	if (thread->resume.wants_interrupt_stop && clock_now_ns(CLOCK_MONOTONIC) >= deadline_ns)
		thread_check_if_stuck(thread);
}

void world_forget_replaced_first_thread(const struct process *process)
{
	struct thread *first = map_get(&process->tasks->threads, process->pid);
	struct task_status status;

	if (first && thread_is_running(first) && procfs_status(first->tid, &status) &&
	    status.tracer_pid != getpid())
		thread_destroy(first);
}

void world_excuse_stuck_threads(struct process *process)
{
	if (clock_now_ns(CLOCK_MONOTONIC) < process->hold_deadline_ns)
		return;
	world_forget_replaced_first_thread(process);
	VECTOR_EACH(thread, &process->threads)
		excuse_if_stuck(*thread, process->hold_deadline_ns);
}

static bool is_excused(struct thread *thread, void *deadline_ns)
{
	excuse_if_stuck(thread, *(const uint64_t *)deadline_ns);
	return thread_is_blocked(thread);
}

/* Waiting can add threads and processes, but removes none; those it adds have not started. */
void world_stop(const struct vm *vm, enum world_goal goal)
{
	AUTO_VECTOR VECTOR(struct thread *) threads = { 0 };
	uint64_t deadline_ns = world_deadline_ns();

	INVARIANT(goal != WORLD_HELD);
	VECTOR_EACH(process, &vm->processes) {
		world_interrupt(*process, goal);
		VECTOR_EACH(thread, &(*process)->threads)
			vector_push(&threads, *thread);
	}
	VECTOR_EACH(thread, &threads)
		if (!has_reached(*thread, goal))
			wait_for_thread(*thread, is_excused, &deadline_ns);
}

void stop_other_threads(struct thread *thread)
{
	world_stop(thread->process->vm, WORLD_STOPPED);
}

void run_exclusively(struct thread *thread)
{
	stop_other_threads(thread);
	wait_begin_exclusive(thread);
}
