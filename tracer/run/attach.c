/*
 * Reading a large program takes seconds, and it should not stand still for those. So a process is
 * first enlisted: its files are found through /proc and its probes are matched while it runs. It is
 * seized only when all that remains is to write the traps.
 */
#include "tracer/run/attach.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/notice.h"
#include "dlang/options.h"
#include "tracer/engine/engine.h"
#include "tracer/os/procfs.h"
#include "tracer/os/refusal.h"
#include "tracer/os/task_stat.h"
#include "tracer/os/vm_sharing.h"
#include "tracer/run/core.h"
#include "tracer/run/events.h"
#include "tracer/run/release.h"
#include "tracer/run/search/search.h"
#include "tracer/run/seize.h"
#include "tracer/space/leftovers.h"
#include "tracer/space/loader.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

#define PATIENCE_FOR_RESCUE_NS (UINT64_C(10) * NS_PER_SECOND)

static struct error *check_pid(const struct tracer *tracer, pid_t pid)
{
	struct task_status status;

	if (!procfs_status(pid, &status))
		return refusal_explain(pid, ESRCH);
	if (status.tgid == getpid())
		return error_create("that is the tracer itself");
	if (status.tgid != pid)
		return error_create("that is a thread of process %d; give that ID", status.tgid);
	if (tasks_find_process(&tracer->tasks, pid))
		return error_create("it is held already");
	if (vm_is_shared(pid, status.ppid) && !tasks_find_process(&tracer->tasks, status.ppid))
		return error_create(
			"it runs in the memory of its parent; trace pid %d with -x follow",
			status.ppid);
	return refusal_check_word_size(pid);
}

static struct process *process_sharing_memory_with(const struct process *process)
{
	VECTOR_EACH(other, &process->tasks->processes)
		if (process_space(*other) != process_space(process) &&
		    vm_is_shared((*other)->pid, process->pid))
			return *other;
	return NULL;
}

/*
 * Gives a process whose threads are all held its final space. What was learnt while it ran is kept,
 * unless it has run exec since.
 */
static struct error *settle_space(struct process *process)
{
	/* It ran exec as we took hold of it, and is set up already, perhaps with traps. */
	if (!process_space(process)->is_provisional)
		return NULL;

	/* It ran exec in a thread that we did not hold yet, which took any early rescue away. */
	if (process->vm->is_open && vm_is_gone(process->vm)) {
		process_record_setting(process, CHANGE_ACTIONS, 0);
		space_vacate(process);
	}
	rescue_remove_early(process);

	const struct process *sharer = process_sharing_memory_with(process);
	if (sharer) {
		vm_join(sharer->vm, process);
		return NULL;
	}
	TRY(refusal_check_word_size(process->pid));
	TRY(vm_open(process));

	struct thread *thread = vm_stopped_thread(process->vm);
	if (!thread)
		return error_create("it is frozen, or in an uninterruptible sleep (state D); try "
				    "again when it runs");
	process_space(process)->is_provisional = false;
	loader_survey_space(process, thread->tid, false);
	return NULL;
}

/* The rescue of a tracer that was killed may have to run first, and it does so untraced. */
static struct error *seize_cleared(struct process *process)
{
	uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC) + PATIENCE_FOR_RESCUE_NS;

	for (useconds_t pause_us = 1000;; pause_us = LESSER(2 * pause_us, 200000U)) {
		process_begin_attach(process);
		TRY(seize_all_threads(process));
		TRY(settle_space(process));
		if (process->vm->takes_traps || leftovers_remove(process))
			return NULL;
		if (vm_stopped_thread(process->vm)->status.is_group_stopped)
			return error_create(
				"it has been stopped since a tracer was killed, and has "
				"yet to take that one's probes out; send it SIGCONT first");
		if (clock_now_ns(CLOCK_MONOTONIC) >= end_ns)
			return error_create(
				"it is still taking out the probes of a tracer that was "
				"killed; try again");
		release_for_now(process);
		if (process->state != PROCESS_UNATTACHED)
			return error_create(
				"a tracer was killed, and a thread that is in vfork keeps "
				"its probes from being taken out; try again");
		usleep(pause_us);
	}
}

/* Seizes and stops an unattached process. On failure it is let go. */
static struct error *seize(struct process *process)
{
	struct tracer *tracer = tracer_of(process->tasks);
	pid_t pid = process->pid;
	struct error *error = task_stat(pid, STAT_START_TICKS) == process->start_ticks
				      ? seize_cleared(process)
				      : error_create("it has exited");

	if (error && (process = tasks_find_process(&tracer->tasks, pid))) {
		if (process->threads.count)
			process_release(process);
		else
			process_destroy(process);
		release_stopped(tracer);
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

	AUTO_ERROR struct error *error = vm_open(process);
	if (error || process->vm->memory_fd < 0)
		return false;
	loader_survey_space(process, process->pid, false);
	return process_space(process)->libraries_mapped;
}

static struct error *take_one(struct tracer *tracer, pid_t pid, enum process_role role,
			      enum attach_time time)
{
	TRY(check_pid(tracer, pid));

	struct process *process = process_create(&tracer->tasks, pid, role);
	space_create(&tracer->spaces, process);
	process_space(process)->is_provisional = true;
	process->start_ticks = task_stat(pid, STAT_START_TICKS);
	process_set_unattached(process);
	return time == ATTACH_WHEN_READY && survey_from_outside(process) ? NULL : seize(process);
}

/*
 * A child that was born as we seized its parent has a copy of a provisional space, to be settled.
 */
static void await_if_newborn(struct tracer *tracer, pid_t pid)
{
	struct process *child = tasks_find_process(&tracer->tasks, pid);

	if (child && child->state == PROCESS_STOPPING)
		child = events_await_stopped(tracer, pid);
	if (child && child->state == PROCESS_STOPPING)
		error_free(settle_space(child));
}

/*
 * Takes on a process's children: those that are followed, and those that run in its memory and so
 * will meet its traps.
 */
static void take_children(struct tracer *tracer, pid_t pid)
{
	const struct process *parent = tasks_find_process(&tracer->tasks, pid);
	AUTO_VECTOR struct pid_list children = { 0 };

	if (!parent)
		return;

	bool follow = tasks_follow_children(&tracer->tasks);
	enum process_role role = !follow                      ? ROLE_VM_SHARER
				 : parent->role == ROLE_GUEST ? ROLE_GUEST
							      : ROLE_DESCENDANT;
	enum attach_time time =
		parent->state == PROCESS_UNATTACHED ? ATTACH_WHEN_READY : ATTACH_NOW;
	pid_t lineage = parent->lineage;

	procfs_children(pid, &children);
	VECTOR_EACH(child, &children) {
		await_if_newborn(tracer, *child);
		if (*child == getpid() || tasks_find_process(&tracer->tasks, *child) ||
		    (vm_is_shared(pid, *child) ? time != ATTACH_NOW : !follow) ||
		    (follow && search_excludes(tracer, *child)))
			continue;

		AUTO_ERROR struct error *error = take_one(tracer, *child, role, time);
		if (!error) {
			tasks_find_process(&tracer->tasks, *child)->lineage = lineage;
			take_children(tracer, *child);
		} else if (!seize_is_needless(*child)) {
			notice(&tracer->notices, "pid %d is not traced: %s", *child,
			       error->message);
		}
	}
}

void attach_descendants(struct tracer *tracer)
{
	AUTO_VECTOR struct pid_list pids = { 0 };

	VECTOR_EACH(process, &tracer->tasks.processes)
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
	return tasks_find_process(&tracer->tasks, pid)
		       ? NULL
		       : error_create("failed to grab pid %d: it has exited", pid);
}

static struct process *first_unattached(const struct tracer *tracer)
{
	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->state == PROCESS_UNATTACHED)
			return *process;
	return NULL;
}

struct error *attach_enlisted(struct tracer *tracer)
{
	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->state == PROCESS_UNATTACHED)
			engine_survey_ahead(process_space(*process));
	for (struct process *process; (process = first_unattached(tracer));) {
		pid_t pid = process->pid;
		bool was_given = process->role == ROLE_ATTACHED;
		struct error *error = error_wrap(seize(process), "failed to grab pid %d", pid);

		if (error && (was_given || tracer->tasks.stop_requested))
			return error;
		if (!error)
			take_children(tracer, pid);
		else if (!seize_is_needless(pid))
			notice(&tracer->notices, "%s", error->message);
		error_free(error);
	}
	return NULL;
}

struct error *attach_briefly(struct process *process, void (*job)(struct process *process))
{
	struct tracer *tracer = tracer_of(process->tasks);
	pid_t pid = process->pid;

	TRY(error_wrap(seize(process), "failed to grab pid %d", pid));
	job(process);
	release_for_now(process);
	if (process->state != PROCESS_UNATTACHED)
		take_children(tracer, pid);
	return NULL;
}
