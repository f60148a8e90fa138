/* What each layer has to do when a thread or process is born, runs a new program, or dies. */
#include "tracer/run/lifecycle.h"

#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/notice.h"
#include "base/sink.h"
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/engine/syscall_hook.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/refusal.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/providers/runtimes.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"
#include "tracer/run/hooks.h"
#include "tracer/space/birth.h"
#include "tracer/space/loader.h"
#include "tracer/space/restore.h"
#include "tracer/space/space.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/privilege.h"
#include "tracer/task/process.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/virtual_signals.h"
#include "tracer/task/vm.h"

static void observe(struct thread *thread, enum occurrence_kind kind)
{
	tasks_announce((struct occurrence){ .kind = kind, .thread = thread });
}

/*
 * A parent may be a debugger that is about to trace its child. So the parent stops once more, and
 * does not get its turn until we have let the child go.
 */
static void release_before_parent_runs(struct thread *parent, struct thread *child)
{
	parent->resume.wants_interrupt_stop = true;
	wait_begin_exclusive(child);
}

void lifecycle_on_birth(struct thread *parent)
{
	struct thread *child = birth_adopt(parent);

	if (!child) {
		/* Resuming it would skip its exit stop, the last chance to find the child. */
		if (!thread_is_still_at_its_stop(parent))
			status_on_resume(&parent->status);
		return;
	}
	if (child->process == parent->process) {
		syscall_hook_note_new_thread(thread_space(parent));
	} else {
		routing_note_child(parent, child->tid);
		child->signals.open_handlers = parent->signals.open_handlers;
		if (child->process->state == PROCESS_LEAVING)
			release_before_parent_runs(parent, child);
	}
	tasks_announce(
		(struct occurrence){ .kind = OCCURRENCE_BIRTH, .thread = parent, .child = child });
}

void lifecycle_on_start(struct thread *thread)
{
	status_on_start(&thread->status);
	rescue_start_thread(thread);
	sigtrap_learn_mask(thread);
	engine_start_thread(thread);
	observe(thread, OCCURRENCE_START);
}

static void note_thread_exit(struct thread *thread)
{
	if (thread_is_exiting(thread))
		return;
	observe(thread, OCCURRENCE_THREAD_EXIT);
	engine_end_thread(thread);
	tail_calls_forget_thread(thread);
	status_on_exit(&thread->status);
}

void lifecycle_on_exiting(struct thread *thread)
{
	if (!thread->process)
		return;
	birth_adopt_unreported(thread);
	note_thread_exit(thread);
	if (process_is_traced(thread->process) && !vm_live_thread(thread->process->vm))
		space_report_lost_sites(thread_space(thread));
}

/* Of the threads that a process had, only the one that ran exec is left, under the first's ID. */
static struct thread *sole_survivor(struct thread *waited)
{
	struct process *process = waited->process;
	struct stop stop = waited->status.stop;
	struct thread *survivor =
		map_get(&waited->tasks->threads, ptrace_event_message(waited->tid));

	if (!survivor || survivor->process != process)
		survivor = waited;
	for (size_t i = process->threads.count; i-- > 0;) {
		struct thread *thread = process->threads.items[i];

		if (thread != survivor) {
			note_thread_exit(thread);
			thread_destroy(thread);
		}
	}
	engine_end_thread(survivor);
	probes_after_exec(survivor);
	thread_after_exec(survivor, stop);
	return survivor;
}

struct thread *lifecycle_on_exec(struct thread *waited)
{
	struct thread *thread = sole_survivor(waited);
	struct process *process = thread->process;
	virtual_signals_after_exec(thread);
	space_vacate(process);
	process_end_refusal(process);
	AUTO_ERROR struct error *error = vm_open(process);
	thread->resume.wants_interrupt_stop = process->image_is_new = true;
	if (!error)
		error = refusal_check_word_size(process->pid);
	if (error && process_is_traced(process))
		notice(process->tasks->notices, "pid %d is no longer traced: %s", process->pid,
		       error->message);
	if (process->role == ROLE_VM_SHARER || (error && process_is_traced(process)))
		process_release(process);
	return thread;
}

void lifecycle_on_new_image(struct thread *thread)
{
	struct process *process = thread->process;

	process->image_is_new = false;
	if (process_is_target(process) || process->actions[SIGTRAP].handler == HANDLER_IGNORE)
		loader_survey_space(process, thread->tid, true);
	sigtrap_after_exec(thread);
	if (!process_is_traced(process))
		return;
	if (privilege_was_lost(process->pid))
		notice(process->tasks->notices,
		       "pid %d runs a set-id or file-capability program without its privilege, "
		       "because it is traced",
		       process->pid);
	runtimes_prepare(thread);
	enable_new_modules(process);
	hooks_install_if_expected(process);
	observe(thread, OCCURRENCE_EXEC);
}

static void announce_end(const struct process *process, int status)
{
	const struct log *log = tracer_of(process->tasks)->log;

	if (WIFSIGNALED(status) && sigabbrev_np(WTERMSIG(status)))
		log_message(log, "pid %d terminated by SIG%s", process->pid,
			    sigabbrev_np(WTERMSIG(status)));
	else if (WIFSIGNALED(status))
		log_message(log, "pid %d terminated by signal %d", process->pid, WTERMSIG(status));
	else if (WEXITSTATUS(status) != 0)
		log_message(log, "pid %d exited with status %d", process->pid, WEXITSTATUS(status));
	else
		log_message(log, "pid %d has exited", process->pid);
}

static void on_process_end(struct thread *last)
{
	struct process *process = last->process;
	struct tracer *tracer = tracer_of(process->tasks);
	bool was_given = process->role == ROLE_COMMAND || process->role == ROLE_ATTACHED;

	tasks_announce((struct occurrence){ .kind = OCCURRENCE_PROCESS_EXIT,
					    .thread = last,
					    .wait_status = last->status.stop.exit_status });
	if (!tracer->tasks.leaving && process->role == ROLE_COMMAND &&
	    process->pid == tracer->probes.target) {
		tracer->first_command.has_ended = true;
		tracer->first_command.status = last->status.stop.exit_status;
	}
	if (!tracer->tasks.leaving && was_given && tracer->probes.session &&
	    !tracer->options->quiet)
		announce_end(process, last->status.stop.exit_status);
	process_destroy(process);
}

/* In the middle of an attach, there may be others that we do not hold yet. */
static bool is_last_thread(const struct thread *thread)
{
	const struct process *process = thread->process;
	bool is_being_seized =
		process->state == PROCESS_STOPPING && process_space(process)->is_provisional;

	return process->threads.count == 1 && (thread->tid == process->pid || !is_being_seized);
}

void lifecycle_on_death(struct thread *thread)
{
	note_thread_exit(thread);
	if (is_last_thread(thread))
		on_process_end(thread);
	else
		thread_destroy(thread);
}
