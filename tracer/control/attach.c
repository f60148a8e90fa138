/*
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
#include "tracer/space/loader.h"
#include "tracer/space/space.h"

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

static struct error *open_space(struct process *process)
{
	/* It ran exec as we took hold of it, and is set up already, perhaps with traps. */
	if (process->space->is_open)
		return NULL;

	const struct process *sharer = process_sharing_memory_with(process);
	if (sharer) {
		space_share(process, sharer->space);
		return NULL;
	}
	TRY(space_open_memory(process));

	struct thread *thread = space_thread_in_hand(process->space);
	if (!thread)
		return error_create(
			"it is in an uninterruptible sleep (state D); try again when it wakes");
	loader_survey_space(thread, false);
	return NULL;
}

static struct error *attach_one(struct tracer *tracer, pid_t pid, enum process_role role)
{
	TRY(check_pid(tracer, pid));

	struct process *process = process_create(tracer, pid, role);
	space_vacate(process);
	process->course = COURSE_PARKING;

	struct error *error = seize_and_park(tracer, process);
	if (!error)
		error = open_space(process);
	if (error && (process = tracer_find_process(tracer, pid))) {
		if (process->threads.count)
			release_process(process);
		else
			process_destroy(process);
		release_parked(tracer);
	}
	return error;
}

/* One that was born as we took hold of its parent has a copy of a space that was still empty. */
static void await_if_newborn(struct tracer *tracer, pid_t pid)
{
	struct process *child = tracer_find_process(tracer, pid);

	if (child && child->course == COURSE_PARKING)
		child = events_await_parked(tracer, pid);

	struct thread *thread = child ? space_thread_in_hand(child->space) : NULL;
	if (thread && child->space->modules.count == 0)
		loader_survey_space(thread, false);
}

/* Followed ones, and those that run in its memory and so will meet its traps. */
static void attach_children(struct tracer *tracer, pid_t pid, enum process_role role, pid_t lineage)
{
	AUTO_VECTOR struct pid_list children = { 0 };
	bool follow = tracer_follows_children(tracer);

	procfs_children(pid, &children);
	VECTOR_EACH(child, &children) {
		await_if_newborn(tracer, *child);
		if (*child == getpid() || tracer_find_process(tracer, *child) ||
		    (!follow && !vm_is_shared(pid, *child)) ||
		    (follow && search_spares(tracer, *child)))
			continue;

		AUTO_ERROR struct error *error =
			attach_one(tracer, *child, follow ? role : ROLE_PASSENGER);
		if (!error) {
			tracer_find_process(tracer, *child)->lineage = lineage;
			attach_children(tracer, *child, role, lineage);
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
		attach_children(tracer, *pid, ROLE_DESCENDANT, *pid);
}

struct error *attach_process(struct tracer *tracer, pid_t pid, enum process_role role,
			     struct process **out)
{
	TRY(error_wrap(attach_one(tracer, pid, role), "failed to grab pid %d", pid));
	attach_children(tracer, pid, role == ROLE_GUEST ? ROLE_GUEST : ROLE_DESCENDANT, pid);
	*out = tracer_find_process(tracer, pid);
	return *out ? NULL : error_create("failed to grab pid %d: it has exited", pid);
}
