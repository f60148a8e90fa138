/*
 * The dispatch of wait events. Each stop goes to the file that understands its kind. That may have
 * the thread take a step or make an inferior call, but leaves it stopped, with any wishes in
 * thread->resume, such as a signal to deliver. thread_resume() carries them out at the end.
 */
#include "tracer/run/events.h"

#include <sys/wait.h>

#include "tracer/engine/engine.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/timers.h"
#include "tracer/run/core.h"
#include "tracer/run/lifecycle.h"
#include "tracer/run/release.h"
#include "tracer/task/inferior.h"
#include "tracer/task/journal.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/signals.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/syscall/short_io.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/wait.h"
#include "tracer/task/wakeup.h"
#include "tracer/task/watches.h"
#include "tracer/task/world.h"

enum { MOST_TURNS_OF_HOLDER = 10000 };

static void on_signal(struct thread *thread)
{
	siginfo_t info;

	if (!thread_get_signal_info(thread, &info) || wakeup_take_back(thread, &info))
		return;
	routing_receive(thread, &info);
	if (!engine_take_signal(thread, &info) && !watchpoints_take_signal(thread, &info))
		signals_deliver(thread, thread->status.stop.signal, &info);
}

static void on_syscall_stop(struct thread *thread)
{
	struct __ptrace_syscall_info info;

	if (syscalls_read_stop(thread, &info) &&
	    !engine_take_syscall_stop(thread, info.stack_pointer))
		syscalls_on_stop(thread, &info);
}

static void on_interrupt_stop(struct thread *thread)
{
	thread->resume.wants_interrupt_stop = false;
	if (thread->signals.delivery.signal)
		signals_after_delivery(thread);
	if (thread->status.life == LIFE_NEWBORN)
		lifecycle_on_start(thread);
	else if (thread->process->image_is_new)
		lifecycle_on_new_image(thread);
	else
		restart_interrupted_call(thread);
	tasks_announce((struct occurrence){ .kind = OCCURRENCE_INTERRUPT_STOP, .thread = thread });
	short_io_continue(thread);
	recovery_after_interrupt_stop(thread);
	if (thread->signals.has_wakeup && thread->process->state != PROCESS_RUNNING)
		wakeup_withdraw(thread);

	/* It may be held for long, and its call is set to restart. */
	thread_flush_registers(thread);
}

static void dispatch(struct thread *thread)
{
	status_on_turn(&thread->status);
	tasks_announce((struct occurrence){ .kind = OCCURRENCE_STOP, .thread = thread });
	journal_begin(thread);

	/* It may have been in vfork, or stuck, when the masks of the other threads were read. */
	if (thread_is_blocked(thread))
		sigtrap_learn_mask(thread);
	if (!thread->status.has_been_dispatched)
		recovery_at_first_stop(thread);
	status_on_dispatch(&thread->status);
	watches_before_stop(thread);

	bool is_dealt_with = inferior_ends_step(thread) || short_io_take_stop(thread);
	switch (thread->status.stop.kind) {
	case STOP_SIGNAL:
		if (!is_dealt_with)
			on_signal(thread);
		break;
	case STOP_SYSCALL:
	case STOP_SECCOMP:
		if (!is_dealt_with)
			on_syscall_stop(thread);
		break;
	case STOP_INTERRUPT:
		if (!engine_take_interrupt_stop(thread))
			on_interrupt_stop(thread);
		break;
	case STOP_CLONE:
	case STOP_VFORK:
		lifecycle_on_birth(thread);
		break;
	case STOP_EXEC:
		thread = lifecycle_on_exec(thread);
		break;
	case STOP_VFORK_DONE:
		note_end_clone(thread);
		break;
	case STOP_EXIT: /* never queued: see task_callbacks.on_exit_stop */
		break;
	case STOP_DEATH:
		lifecycle_on_death(thread);
		return;
	}
	watches_after_stop(thread);
	engine_after_stop(thread);
	thread_resume(thread);
	journal_end(thread);
}

/*
 * A thread's exclusive run ends with its next event, unless that event's handler renews it. A
 * seccomp stop does not count, because the call that needs it has yet to run.
 */
static void give_turn(struct thread *thread)
{
	if (thread == thread->tasks->queue.exclusive_thread &&
	    thread->status.stop.kind != STOP_SECCOMP)
		wait_end_exclusive(thread->tasks);

	struct tracer *tracer = tracer_of(thread->tasks);
	bool was_dispatching = tracer->is_dispatching;

	tracer->is_dispatching = true;
	dispatch(thread);
	tracer->is_dispatching = was_dispatching;
}

/*
 * Takes the lock on the global variables. If its holder is at a stop, that is handled first, unless
 * another event is being handled. The loop is bounded, since the target can write to the lock.
 */
void events_take_globals(struct tracer *tracer)
{
	struct thread *holder = engines_take_globals(tracer->engines);

	for (int i = 0; holder && !tracer->is_dispatching && i < MOST_TURNS_OF_HOLDER; i++) {
		give_turn(holder);
		holder = engines_take_globals(tracer->engines);
	}
}

static struct thread *wait_without_globals(struct tracer *tracer)
{
	engines_release_globals(tracer->engines);

	const struct thread *next = wait_next(&tracer->tasks);
	pid_t tid = next ? next->tid : 0;

	events_take_globals(tracer);

	struct thread *thread = tid ? map_get(&tracer->tasks.threads, tid) : NULL;
	return thread && thread_is_queued(thread) ? thread : NULL;
}

void events_step(struct tracer *tracer)
{
	struct thread *thread = wait_without_globals(tracer);

	if (thread)
		give_turn(thread);
	VECTOR_EACH(process, &tracer->tasks.processes)
		if (process_is_being_held(*process))
			world_excuse_stuck_threads(*process);
	release_stopped(tracer);
}

void events_run_until(struct tracer *tracer, bool (*is_done)(struct tracer *, pid_t), pid_t pid)
{
	timers_interrupt_from(&tracer->tasks.timers, world_deadline_ns());
	while (!is_done(tracer, pid))
		events_step(tracer);
	timers_interrupt_from(&tracer->tasks.timers, 0);
}

void events_run_for(struct tracer *tracer, uint64_t length_ns)
{
	uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC) + length_ns;

	timers_interrupt_from(&tracer->tasks.timers, end_ns);
	while (clock_now_ns(CLOCK_MONOTONIC) < end_ns)
		events_step(tracer);
	timers_interrupt_from(&tracer->tasks.timers, 0);
}

static bool is_lost(const struct tracer *tracer, const struct process *process)
{
	return !process || process->threads.count == 0 || process->state == PROCESS_DISMISSED ||
	       tracer->tasks.stop_requested;
}

static bool is_stopped_or_lost(struct tracer *tracer, pid_t pid)
{
	const struct process *process = tasks_find_process(&tracer->tasks, pid);

	return is_lost(tracer, process) ||
	       (process->state == PROCESS_STOPPING && process_is_stopped(process));
}

struct process *events_await_stopped(struct tracer *tracer, pid_t pid)
{
	events_run_until(tracer, is_stopped_or_lost, pid);

	struct process *process = tasks_find_process(&tracer->tasks, pid);
	return process && process->state == PROCESS_STOPPING && process_is_stopped(process)
		       ? process
		       : NULL;
}

static bool is_interrupted_or_lost(struct tracer *tracer, pid_t pid)
{
	const struct process *process = tasks_find_process(&tracer->tasks, pid);

	return is_lost(tracer, process) || !world_awaits_interrupt_stop(process);
}

struct process *events_await_interrupted(struct tracer *tracer, pid_t pid)
{
	events_run_until(tracer, is_interrupted_or_lost, pid);

	struct process *process = tasks_find_process(&tracer->tasks, pid);
	return !is_lost(tracer, process) && process->state == PROCESS_STOPPING ? process : NULL;
}
