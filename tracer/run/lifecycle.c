/*
 * The kernel puts every child under our trace, stopped before its first instruction. What becomes
 * of it depends on the memory that it has:
 *
 *	a thread			joins its process
 *	a process with a copy (fork)	is followed, or has the traps taken out and is let go
 *	one that shares (vfork)		is followed, or is a VM sharer until it runs exec
 *
 * The child's first stop can be reported before its parent's. It then waits, with no process,
 * because only the parent's system call tells which of these it is.
 */
#include "tracer/run/lifecycle.h"

#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sink.h"
#include "dlang/options.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/provider.h"
#include "tracer/probe/runtimes.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/run/attach.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"
#include "tracer/run/hooks.h"
#include "tracer/run/release.h"
#include "tracer/space/loader.h"
#include "tracer/space/plant.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/privilege.h"
#include "tracer/task/process.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/thread.h"
#include "tracer/task/wait.h"

static void observe(struct thread *thread, enum occurrence_kind kind)
{
	providers_observe(thread->tracer, (struct occurrence){ .kind = kind, .thread = thread });
}

/* False if the call that the thread is in makes no child. */
static bool read_clone_flags(struct thread *thread, uint64_t *flags)
{
	struct syscall_request request;

	if (!thread_registers(thread))
		return false;
	recovery_call_in_progress(thread, &request);
	*flags = 0;
	switch (request.number) {
	case SYS_clone:
		*flags = request.arguments[0];
		return true;
	case SYS_clone3:
		return thread->memory.read(thread, request.arguments[0], flags, sizeof *flags);
#ifdef SYS_vfork
	case SYS_vfork:
		*flags = CLONE_VM | CLONE_VFORK;
		return true;
	case SYS_fork:
		return true;
#endif
	default:
		return false;
	}
}

/* Untraced, it would die of the first trap that it met. */
void lifecycle_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	struct syscall_request traced = *request;
	uint64_t flags;

	if (request->number == SYS_clone && (request->arguments[0] & CLONE_UNTRACED)) {
		traced.arguments[0] &= ~(uint64_t)CLONE_UNTRACED;
		syscall_prepare(thread_edit_registers(thread), thread_position(thread).pc, &traced);
	} else if (request->number == SYS_clone3 &&
		   thread->memory.read(thread, request->arguments[0], &flags, sizeof flags) &&
		   (flags & CLONE_UNTRACED)) {
		flags &= ~(uint64_t)CLONE_UNTRACED;
		thread->memory.write(thread, request->arguments[0], &flags, sizeof flags);
	}
}

static enum process_role role_of_child(const struct process *parent)
{
	if (!tracer_follows_children(parent->tracer) || !process_is_target(parent))
		return ROLE_VM_SHARER;
	return parent->role == ROLE_GUEST ? ROLE_GUEST : ROLE_DESCENDANT;
}

static void adopt_process(struct process *parent, struct thread *thread, bool shares_memory)
{
	struct tracer *tracer = parent->tracer;
	struct process *child = process_create(tracer, thread->tid, role_of_child(parent));

	child->lineage = parent->lineage;
	child->sigtrap_action = parent->sigtrap_action;
	child->filtering = parent->filtering;
	thread_join_process(thread, child);
	if (shares_memory)
		space_share(child, parent->space);
	else
		error_free(space_fork(child, parent->space)); /* it has been killed already */

	bool must_ride_along = shares_memory && (tracer->patches_code || parent->space->prepared) &&
			       parent->course != COURSE_LEAVING;
	if (tracer->leaving || (child->role == ROLE_VM_SHARER && !must_ride_along))
		child->course = COURSE_LEAVING;
	else if (parent->course == COURSE_STOPPING && parent->space->is_provisional)
		child->course = COURSE_STOPPING; /* see await_if_newborn() in attach.c */
	tracer->unfollowed_children += child->role == ROLE_VM_SHARER && process_is_traced(parent);
}

static struct thread *adopt(struct thread *parent, pid_t tid, uint64_t flags)
{
	struct thread *child = map_get(&parent->tracer->threads, tid);

	if (!child)
		child = thread_create(parent->tracer, tid);
	if (child->process)
		return child;
	child->newborn = true;
	child->anchor = parent->anchor;
	if (flags & CLONE_THREAD)
		thread_join_process(child, parent->process);
	else
		adopt_process(parent->process, child, flags & CLONE_VM);
	if (child->has_report)
		report_queue(child);
	return child;
}

/* A thread that is killed leaves its stop for that of its exit, where ptrace answers as before. */
static bool is_still_at_its_stop(const struct thread *thread)
{
	siginfo_t info;

	return thread_get_signal_info(thread, &info) && info.si_code == thread->report >> 8;
}

/* For a parent that runs 32-bit code or has closed its memory, and so has no traps to hand on. */
static uint64_t infer_clone_flags(const struct thread *parent, pid_t tid)
{
	struct task_status status;

	if (procfs_status(tid, &status) && status.tgid != tid)
		return CLONE_VM | CLONE_THREAD;
	return report_kind(parent) == STOP_VFORK ? CLONE_VM | CLONE_VFORK : 0;
}

/* NULL if the parent has just been killed. */
static struct thread *adopt_reported_child(struct thread *parent)
{
	pid_t tid = (pid_t)thread_event_message(parent);
	uint64_t flags;

	if (!read_clone_flags(parent, &flags))
		flags = infer_clone_flags(parent, tid);
	return is_still_at_its_stop(parent) ? adopt(parent, tid, flags) : NULL;
}

static void adopt_early(struct thread *parent)
{
	enum report_kind kind = report_kind(parent);

	if (parent->has_report && (kind == STOP_CLONE || kind == STOP_VFORK))
		adopt_reported_child(parent);
}

void lifecycle_adopt_all_early(struct thread *thread)
{
	const struct space *space = thread->process->space;

	stop_other_threads(thread);
	for (size_t i = 0; i < space->processes.count; i++)
		for (size_t k = 0; k < space->processes.items[i]->threads.count; k++)
			adopt_early(space->processes.items[i]->threads.items[k]);
}

/* The parent may mean to trace it, so it stops once more, and is heard only when the child is free.
 */
static void release_before_parent_runs(struct thread *parent, struct thread *child)
{
	parent->wants_interrupt_stop = true;
	parent->tracer->exclusive_thread = child;
}

void lifecycle_on_birth(struct thread *parent)
{
	struct thread *child = adopt_reported_child(parent);

	if (!child) {
		/* Resuming it would skip its exit stop, the last chance to find the child. */
		parent->running = !is_still_at_its_stop(parent);
		return;
	}
	if (child->process == parent->process) {
		hooks_note_new_thread(parent->process->space);
	} else {
		routing_note_child(parent, child->tid);
		child->open_handlers = parent->open_handlers;
		if (child->process->course == COURSE_LEAVING)
			release_before_parent_runs(parent, child);
	}
	providers_observe(
		parent->tracer,
		(struct occurrence){ .kind = OCCURRENCE_BIRTH, .thread = parent, .child = child });
}

void lifecycle_on_start(struct thread *thread)
{
	thread->newborn = false;
	sigtrap_learn_mask(thread);
	jump_start_thread(thread);
	observe(thread, OCCURRENCE_START);
}

/* A thread killed inside fork never reports its child, which lives on with our traps in it. */
static void adopt_unreported_child(struct thread *parent)
{
	struct task_status status;
	uint64_t flags;

	if (!read_clone_flags(parent, &flags) || (flags & CLONE_THREAD))
		return;

	pid_t pid = procfs_translate_id(parent->tid, (pid_t)call_result(&parent->registers));
	if (pid > 0 && procfs_status(pid, &status) && status.tracer_pid == getpid())
		adopt(parent, pid, flags);
}

static void note_thread_exit(struct thread *thread)
{
	if (thread->exiting)
		return;
	observe(thread, OCCURRENCE_THREAD_EXIT);
	jump_end_thread(thread);
	tail_calls_forget_thread(thread);
	thread->exiting = true;
}

void lifecycle_on_exiting(struct thread *thread)
{
	if (!thread->process)
		return;
	adopt_unreported_child(thread);
	note_thread_exit(thread);
	if (process_is_traced(thread->process) && !space_live_thread(thread->process->space))
		sites_report_lost_traps(thread->process->space);
}

/* Of the threads that a process had, only the one that ran exec is left, under the first's ID. */
static struct thread *sole_survivor(struct thread *reporter)
{
	struct process *process = reporter->process;
	struct thread *survivor =
		map_get(&reporter->tracer->threads, thread_event_message(reporter));

	if (!survivor || survivor->process != process)
		survivor = reporter;
	for (size_t i = process->threads.count; i-- > 0;) {
		struct thread *thread = process->threads.items[i];

		if (thread != survivor) {
			note_thread_exit(thread);
			thread_destroy(thread);
		}
	}
	jump_end_thread(survivor);
	survivor->anchor = 0;
	thread_rename(survivor, process->pid);
	survivor->running = survivor->exiting = survivor->registers_known = false;
	return survivor;
}

struct thread *lifecycle_on_exec(struct thread *reporter)
{
	struct thread *thread = sole_survivor(reporter);
	struct process *process = thread->process;
	AUTO_ERROR struct error *error = space_open(process);

	thread->interrupted_hits.count = thread->narrowing.frames.count = 0;
	thread->narrowing.resume_pc = thread->open_handlers = 0;
	thread->wants_interrupt_stop = process->image_is_new = true;
	if (!error)
		error = attach_check_word_size(process->pid);
	if (error && process_is_traced(process))
		tracer_notice(process->tracer, "pid %d is no longer traced: %s", process->pid,
			      error->message);
	if (process->role == ROLE_VM_SHARER || (error && process_is_traced(process)))
		release_process(process);
	return thread;
}

void lifecycle_on_new_image(struct thread *thread)
{
	struct process *process = thread->process;

	process->image_is_new = false;
	if (process_is_target(process) || process->sigtrap_action.handler)
		loader_survey_space(process, thread->tid, true);
	sigtrap_after_exec(thread);
	if (!process_is_traced(process))
		return;
	if (privilege_was_lost(process->pid))
		tracer_notice(
			process->tracer,
			"pid %d runs a set-id or file-capability program without its privilege, "
			"because it is traced",
			process->pid);
	runtimes_prepare(thread);
	match_new_modules(process);
	hooks_install_if_expected(process);
	observe(thread, OCCURRENCE_EXEC);
}

static void announce_end(const struct process *process, int status)
{
	const struct log *log = process->tracer->log;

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
	struct tracer *tracer = process->tracer;
	bool was_given = process->role == ROLE_COMMAND || process->role == ROLE_ATTACHED;

	providers_observe(tracer, (struct occurrence){ .kind = OCCURRENCE_PROCESS_EXIT,
						       .thread = last,
						       .wait_status = last->report });
	if (!tracer->leaving && process->role == ROLE_COMMAND && process->pid == tracer->target) {
		tracer->command_ended = true;
		tracer->command_status = last->report;
	}
	if (!tracer->leaving && was_given && tracer->session && !tracer->options->quiet)
		announce_end(process, last->report);
	process_destroy(process);
}

void lifecycle_on_death(struct thread *thread)
{
	note_thread_exit(thread);
	if (thread->process->threads.count == 1)
		on_process_end(thread);
	else
		thread_destroy(thread);
}
