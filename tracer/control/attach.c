/*
 * Reading a large program takes seconds, and it should not stand still for those. So a process is
 * first enlisted: its files are found through /proc and its probes are matched while it runs. It is
 * seized only when all that remains is to write the traps.
 *
 * Threads are seized one by one while the others run on and make more. Those that a seized
 * thread makes come to us by themselves, unless it was inside clone already. So we seize all that
 * we can see, park them, and look again, until there is none that we do not hold.
 */
#include "tracer/control/attach.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/error.h"
#include "tracer/control/events.h"
#include "tracer/control/exposure.h"
#include "tracer/control/release.h"
#include "tracer/control/thread.h"
#include "tracer/control/vm_sharing.h"
#include "tracer/core.h"
#include "tracer/procfs.h"
#include "tracer/search/search.h"
#include "tracer/space/access.h"
#include "tracer/space/loader.h"
#include "tracer/space/space.h"
#include "tracer/task_stat.h"

unsigned long attach_options(void)
{
	return PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
	       PTRACE_O_TRACEVFORK | PTRACE_O_TRACEVFORKDONE | PTRACE_O_TRACEEXEC |
	       PTRACE_O_TRACEEXIT;
}

/* A thread that has exited cannot be seized; one that is ours already will be reported. */
static bool refusal_is_harmless(pid_t tid)
{
	struct task_status status;

	return !procfs_status(tid, &status) || status.state == 'Z' || status.state == 'X' ||
	       status.tracer_pid == getpid();
}

static struct error *seize_each(struct process *process, const struct pid_list *tids)
{
	VECTOR_EACH(tid, tids) {
		if (map_get(&process->tracer->threads, *tid))
			continue;
		if (ptrace(PTRACE_SEIZE, *tid, 0, attach_options()) == 0) {
			thread_join_process(thread_create(process->tracer, *tid), process);
			if (exposure_is_high(*tid))
				thread_interrupt(vector_last(&process->threads));
			continue;
		}

		int errno_value = errno;
		if (!refusal_is_harmless(*tid))
			return attach_explain_refusal(*tid, errno_value);
	}
	return NULL;
}

/* A thread that is interrupted wakes and may take our CPU, so most are seized before any is. */
static struct error *seize_new_threads(struct process *process, bool *found)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	size_t held = process->threads.count;

	procfs_threads(process->pid, &tids);
	exposure_sort(process, &tids);

	struct error *error = seize_each(process, &tids);

	for (size_t i = held; i < process->threads.count; i++)
		if (!process->threads.items[i]->wants_quiet_stop)
			thread_interrupt(process->threads.items[i]);
	*found = process->threads.count > held;
	return error;
}

static struct error *seize_and_park(struct tracer *tracer, struct process *process)
{
	pid_t pid = process->pid;
	bool found;

	TRY(seize_new_threads(process, &found));
	if (!found)
		return error_create("it has exited");
	while (found) {
		process = events_await_parked(tracer, pid);
		if (!process)
			return error_create(tracer->stop_requested ? "interrupted"
								   : "it has exited");
		TRY(seize_new_threads(process, &found));
	}
	return NULL;
}

static struct error *check_pid(const struct tracer *tracer, pid_t pid)
{
	struct task_status status;

	if (!procfs_status(pid, &status))
		return attach_explain_refusal(pid, ESRCH);
	if (status.tgid == getpid())
		return error_create("that is the tracer itself");
	if (status.tgid != pid)
		return error_create("that is a thread of process %d; give that ID", status.tgid);
	if (tracer_find_process(tracer, pid))
		return error_create("it is held already");
	if (vm_is_shared(pid, status.ppid) && !tracer_find_process(tracer, status.ppid))
		return error_create(
			"it runs in the memory of its parent; trace pid %d with -x follow",
			status.ppid);
	return attach_check_word_size(pid);
}

static struct process *process_sharing_memory_with(const struct process *process)
{
	VECTOR_EACH(other, &process->tracer->processes)
		if ((*other)->space != process->space && vm_is_shared((*other)->pid, process->pid))
			return *other;
	return NULL;
}

/* The process is parked. What was learnt while it ran is kept, unless it has run exec since. */
static struct error *settle_space(struct process *process)
{
	/* It ran exec as we took hold of it, and is set up already, perhaps with traps. */
	if (!process->space->is_provisional)
		return NULL;

	const struct process *sharer = process_sharing_memory_with(process);
	if (sharer) {
		space_share(process, sharer->space);
		return NULL;
	}
	if (process->space->is_open && space_is_gone(process->space))
		space_vacate(process);
	TRY(attach_check_word_size(process->pid));
	TRY(space_open_memory(process));

	struct thread *thread = space_thread_in_hand(process->space);
	if (!thread)
		return error_create("it is frozen, or in an uninterruptible sleep (state D); try "
				    "again when it runs");
	process->space->is_provisional = false;
	loader_survey_space(process, thread->tid, false);
	return NULL;
}

/* On failure the process is let go. */
static struct error *seize(struct process *process)
{
	struct tracer *tracer = process->tracer;
	pid_t pid = process->pid;

	process->course = COURSE_PARKING;

	struct error *error = task_stat(pid, STAT_START_TICKS) == process->start_ticks
				      ? seize_and_park(tracer, process)
				      : error_create("it has exited");
	if (!error)
		error = settle_space(process);
	if (error && (process = tracer_find_process(tracer, pid))) {
		if (process->threads.count)
			release_process(process);
		else
			process_destroy(process);
		release_parked(tracer);
	}
	return error;
}

/*
 * False if the process cannot be understood from outside, as while it is starting up. That goes too
 * for one that we may not trace, so that the refusal comes before any work is done.
 */
static bool survey_from_outside(struct process *process)
{
	struct task_status status;

	if (!procfs_status(process->pid, &status) || status.tracer_pid || status.state == 'Z' ||
	    process_sharing_memory_with(process))
		return false;

	AUTO_ERROR struct error *error = space_open_memory(process);
	if (error || process->space->memory_fd < 0)
		return false;
	loader_survey_space(process, process->pid, false);
	return process->space->libraries_mapped;
}

static struct error *take_one(struct tracer *tracer, pid_t pid, enum process_role role,
			      enum attach_time time)
{
	TRY(check_pid(tracer, pid));

	struct process *process = process_create(tracer, pid, role);
	space_vacate(process);
	process->space->is_provisional = true;
	process->start_ticks = task_stat(pid, STAT_START_TICKS);
	process->course = COURSE_UNATTACHED;
	return time == ATTACH_WHEN_READY && survey_from_outside(process) ? NULL : seize(process);
}

/* One that was born as we took hold of its parent has a copy of a provisional space. */
static void await_if_newborn(struct tracer *tracer, pid_t pid)
{
	struct process *child = tracer_find_process(tracer, pid);

	if (child && child->course == COURSE_PARKING)
		child = events_await_parked(tracer, pid);
	if (child && child->course == COURSE_PARKING)
		error_free(settle_space(child));
}

/* Followed ones, and those that run in its memory and so will meet its traps. */
static void take_children(struct tracer *tracer, pid_t pid)
{
	const struct process *parent = tracer_find_process(tracer, pid);
	AUTO_VECTOR struct pid_list children = { 0 };

	if (!parent)
		return;

	bool follow = tracer_follows_children(tracer);
	enum process_role role = !follow                      ? ROLE_PASSENGER
				 : parent->role == ROLE_GUEST ? ROLE_GUEST
							      : ROLE_DESCENDANT;
	enum attach_time time =
		parent->course == COURSE_UNATTACHED ? ATTACH_WHEN_READY : ATTACH_NOW;
	pid_t lineage = parent->lineage;

	procfs_children(pid, &children);
	VECTOR_EACH(child, &children) {
		await_if_newborn(tracer, *child);
		if (*child == getpid() || tracer_find_process(tracer, *child) ||
		    (vm_is_shared(pid, *child) ? time != ATTACH_NOW : !follow) ||
		    (follow && search_spares(tracer, *child)))
			continue;

		AUTO_ERROR struct error *error = take_one(tracer, *child, role, time);
		if (!error) {
			tracer_find_process(tracer, *child)->lineage = lineage;
			take_children(tracer, *child);
		} else if (!refusal_is_harmless(*child)) {
			tracer_notice(tracer, "pid %d is not traced: %s", *child, error->message);
		}
	}
}

void attach_descendants(struct tracer *tracer)
{
	AUTO_VECTOR struct pid_list pids = { 0 };

	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->role == ROLE_ATTACHED)
			vector_push(&pids, (*process)->pid);
	VECTOR_EACH(pid, &pids)
		take_children(tracer, *pid);
}

struct error *attach_process(struct tracer *tracer, pid_t pid, enum process_role role,
			     enum attach_time time)
{
	TRY(error_wrap(take_one(tracer, pid, role, time), "failed to grab pid %d", pid));
	take_children(tracer, pid);
	return tracer_find_process(tracer, pid)
		       ? NULL
		       : error_create("failed to grab pid %d: it has exited", pid);
}

static struct process *first_unattached(const struct tracer *tracer)
{
	VECTOR_EACH(process, &tracer->processes)
		if ((*process)->course == COURSE_UNATTACHED)
			return *process;
	return NULL;
}

struct error *attach_enlisted(struct tracer *tracer)
{
	for (struct process *process; (process = first_unattached(tracer));) {
		pid_t pid = process->pid;
		bool was_given = process->role == ROLE_ATTACHED;
		struct error *error = error_wrap(seize(process), "failed to grab pid %d", pid);

		if (error && (was_given || tracer->stop_requested))
			return error;
		if (!error)
			take_children(tracer, pid);
		else if (!refusal_is_harmless(pid))
			tracer_notice(tracer, "%s", error->message);
		error_free(error);
	}
	return NULL;
}

struct error *attach_briefly(struct process *process, void (*job)(struct process *process))
{
	struct tracer *tracer = process->tracer;
	pid_t pid = process->pid;

	TRY(error_wrap(seize(process), "failed to grab pid %d", pid));
	job(process);
	release_for_now(process);
	if (process->course != COURSE_UNATTACHED)
		take_children(tracer, pid);
	return NULL;
}
