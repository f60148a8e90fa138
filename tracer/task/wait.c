/*
 * wait() always looks at our threads in the same order, so a few busy ones could starve the rest.
 * All that is ready is therefore collected at once, and handled before any more is.
 *
 * A thread has one report at most. It can only get a second by being killed, and then the first
 * no longer matters.
 */
#include "tracer/task/wait.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/engine/trap/trap.h"
#include "tracer/os/task_stat.h"
#include "tracer/run/core.h"
#include "tracer/run/lifecycle.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

enum { SYSCALL_STOP_SIGNAL = SIGTRAP | 0x80, LONGEST_STEP_NS = 2 * NS_PER_MS };
enum { LONGEST_POLL_NS = 200 * 1000, HITS_TO_REPAY_A_POLL = 8, MOST_SLEEPS_BETWEEN_POLLS = 4096 };

enum report_kind report_kind(const struct thread *thread)
{
	int status = thread->report;

	if (!WIFSTOPPED(status))
		return STOP_DEATH;
	switch (status >> 16) {
	case PTRACE_EVENT_STOP:
		return STOP_INTERRUPT;
	case PTRACE_EVENT_CLONE:
	case PTRACE_EVENT_FORK:
		return STOP_CLONE;
	case PTRACE_EVENT_VFORK:
		return STOP_VFORK;
	case PTRACE_EVENT_VFORK_DONE:
		return STOP_VFORK_DONE;
	case PTRACE_EVENT_EXEC:
		return STOP_EXEC;
	case PTRACE_EVENT_SECCOMP:
		return STOP_SECCOMP;
	case PTRACE_EVENT_EXIT:
		return STOP_EXIT;
	default:
		return WSTOPSIG(status) == SYSCALL_STOP_SIGNAL ? STOP_SYSCALL : STOP_SIGNAL;
	}
}

void report_take(struct thread *thread)
{
	thread->has_report = false;
	thread->at_interrupt_stop = report_kind(thread) == STOP_INTERRUPT;
	if (thread->at_interrupt_stop)
		thread->group_stopped = WSTOPSIG(thread->report) != SIGTRAP;
}

void report_queue(struct thread *thread)
{
	thread->has_report = true;
	if (thread->process)
		vector_push(&thread->tracer->reporters, thread->tid);
}

/* The thread that ran exec now has its process's ID, and will never report under its own. */
static void note_exec(struct thread *thread)
{
	struct thread *former = map_get(&thread->tracer->threads, thread_event_message(thread));

	if (!former)
		return;
	former->running = false;
	if (!thread->process)
		thread_join_process(thread, former->process);
}

static void receive(struct tracer *tracer, pid_t tid, int status)
{
	struct thread *thread = map_get(&tracer->threads, tid);

	if (!thread)
		thread = thread_create(tracer, tid);
	thread->report = status;
	thread->stop_count++;
	thread->running = thread->has_report = thread->parked = false;
	thread->registers_known = thread->registers_changed = false;

	enum report_kind kind = report_kind(thread);
	if (kind == STOP_EXEC)
		note_exec(thread);

	if (kind == STOP_EXIT) {
		/* At once: an exec or a first thread's death may be waiting for this one. */
		lifecycle_on_exiting(thread);
		thread_continue(thread, PTRACE_CONT);
	} else if (kind == STOP_INTERRUPT && trap_is_pending(thread)) {
		/* The interrupt overtook a trap's signal. That comes next, before any instruction.
		 */
		thread->wants_interrupt_stop = true;
		thread_continue(thread, PTRACE_CONT);
	} else {
		report_queue(thread);
	}
}

static bool collect(struct tracer *tracer, int flags)
{
	int status;
	pid_t tid = waitpid(-1, &status, __WALL | flags);

	if (tid > 0)
		receive(tracer, tid, status);
	else if (tid < 0 && errno == ECHILD && !(flags & WNOHANG))
		pause();
	return tid > 0;
}

/*
 * Waking an idle CPU can cost several times the rest of a stop, above all in a virtual machine, so
 * we stay awake for a report that comes soon. Where that does not pay, because hits are rare or
 * their thread needs our CPU, we try it ever more seldom. A poll that finds nothing wastes what
 * several others save, so stops that merely come in pairs do not keep it going.
 */
static bool poll_or_sleep(struct tracer *tracer)
{
	/* vtimestamp takes off what a stop costs its thread, and that includes waking us. */
	if (tracer->stop_costs.measured)
		return collect(tracer, 0);
	if (tracer->sleeps_until_poll > 0) {
		tracer->sleeps_until_poll--;
		return collect(tracer, 0);
	}
	if (collect(tracer, WNOHANG))
		return true; /* a sleep would have been as quick */

	uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC) + LONGEST_POLL_NS;
	do {
		if (collect(tracer, WNOHANG)) {
			tracer->sleeps_between_polls -= tracer->sleeps_between_polls > 0;
			return true;
		}
	} while (clock_now_ns(CLOCK_MONOTONIC) < end_ns);

	tracer->sleeps_between_polls =
		LESSER(2 * tracer->sleeps_between_polls + HITS_TO_REPAY_A_POLL,
		       (unsigned)MOST_SLEEPS_BETWEEN_POLLS);
	tracer->sleeps_until_poll = tracer->sleeps_between_polls;
	return false; /* an alarm may have come due meanwhile */
}

static struct thread *dequeue(struct tracer *tracer)
{
	while (tracer->next_report < tracer->reporters.count) {
		pid_t tid = tracer->reporters.items[tracer->next_report++];
		struct thread *thread = map_get(&tracer->threads, tid);

		if (thread && thread->has_report && thread->process)
			return thread;
	}
	tracer->next_report = tracer->reporters.count = 0;
	return NULL;
}

/* One that is frozen must not keep the run from ending. */
static bool await_exclusive_thread(struct thread *thread)
{
	while (thread->running && !thread->exiting)
		if (!collect(thread->tracer, 0) && thread->tracer->stop_requested &&
		    task_stat(thread->tid, STAT_STATE) != 'R')
			return false;
	return reports_await(thread);
}

struct thread *wait_next(struct tracer *tracer)
{
	/* One that job control has stopped may not go on until the others have stopped too. */
	if (tracer->exclusive_thread && !tracer->exclusive_thread->group_stopped &&
	    await_exclusive_thread(tracer->exclusive_thread))
		return tracer->exclusive_thread;
	tracer->exclusive_thread = NULL;

	struct thread *thread = dequeue(tracer);
	if (thread || !poll_or_sleep(tracer))
		return thread;
	while (tracer->threads.count > 1 && collect(tracer, WNOHANG))
		continue;
	return dequeue(tracer);
}

bool reports_await(struct thread *thread)
{
	while (thread->running && !thread->exiting)
		collect(thread->tracer, 0);
	return thread->has_report && !thread->exiting && report_kind(thread) != STOP_DEATH;
}

bool reports_await_or_sleep(struct thread *thread)
{
	struct tracer *tracer = thread->tracer;
	uint64_t former_due_ns = tracer->timers.kernel_timer_due_ns;
	bool sleeps = false;

	timers_interrupt_from(&tracer->timers, clock_now_ns(CLOCK_MONOTONIC) + LONGEST_STEP_NS);
	while (thread->running && !thread->exiting && !sleeps)
		sleeps = !collect(tracer, 0) && task_stat(thread->tid, STAT_STATE) == 'S';
	timers_interrupt_from(&tracer->timers, former_due_ns);
	return sleeps;
}

void reports_await_any(struct tracer *tracer)
{
	collect(tracer, 0);
}

static bool can_run_code(const struct thread *thread)
{
	return thread->running && !thread->exiting && !thread->in_vfork && !thread->stuck;
}

/* One that hangs in the kernel may be waiting for those that are held. It stops as it comes out. */
static void await_unless_stuck(struct thread *thread)
{
	uint64_t patience_ends_ns = clock_now_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;

	while (can_run_code(thread))
		if (!collect(thread->tracer, 0) &&
		    clock_now_ns(CLOCK_MONOTONIC) >= patience_ends_ns)
			thread->stuck = task_stat(thread->tid, STAT_STATE) == 'D';
}

/* Waiting can add threads and processes, but removes none; those it adds have not started. */
void stop_other_threads(struct thread *thread)
{
	AUTO_VECTOR VECTOR(struct thread *) others = { 0 };

	VECTOR_EACH(process, &thread->process->space->processes)
		VECTOR_EACH(other, &(*process)->threads)
			if (can_run_code(*other))
				vector_push(&others, *other);
	VECTOR_EACH(other, &others)
		thread_interrupt(*other);
	VECTOR_EACH(other, &others)
		await_unless_stuck(*other);
}
