/*
 * waitpid() always looks at our threads in the same order, so a few busy ones could starve the
 * rest. All that is ready is therefore collected at once, and handled before any more is.
 *
 * A thread has at most one event queued. It can only get a second by being killed, and then the
 * first no longer matters.
 */
#include "tracer/task/wait.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/os/timers.h"
#include "tracer/task/process.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"

enum { LONGEST_STEP_NS = 2 * NS_PER_MS };
enum { LONGEST_POLL_NS = 200 * 1000, HITS_TO_REPAY_A_POLL = 8, MOST_SLEEPS_BETWEEN_POLLS = 4096 };

void wait_enqueue(struct thread *thread)
{
	status_on_put_off(&thread->status);
	if (thread->process)
		vector_push(&thread->tasks->queue.tids, thread->tid);
}

/* The thread that ran exec now has its process's ID, and no event will come under its own. */
static void note_exec(struct thread *thread)
{
	struct thread *former = map_get(&thread->tasks->threads, ptrace_event_message(thread->tid));

	if (!former)
		return;
	status_on_exec(&former->status, thread->status.stop);
	if (!thread->process)
		thread_join_process(thread, former->process);
}

/* At an interrupt stop: whether the thread has run a trap whose SIGTRAP is yet to come. */
static bool trap_is_pending(struct thread *thread)
{
	uint64_t mask;

	return thread->process && !thread->signals.delivery.signal &&
	       vm_has_trap(thread->process->vm,
			   thread_position(thread).pc - arch.trap_pc_advance) &&
	       thread_get_signal_mask(thread, &mask) && !(mask & signal_bit(SIGTRAP)) &&
	       ptrace_signal_is_queued(thread->tid, SIGTRAP);
}

static void receive(struct tasks *tasks, pid_t tid, struct stop stop)
{
	struct thread *thread = map_get(&tasks->threads, tid) ?: thread_create(tasks, tid);

	status_on_wait_event(&thread->status, stop);
	thread->register_cache.state = REGISTERS_UNREAD;
	if (stop.kind == STOP_EXEC)
		note_exec(thread);

	if (stop.kind == STOP_EXIT) {
		/*
		 * It cannot wait: an exec, or the death of a first thread, may be waiting for it.
		 */
		status_on_pass_through(&thread->status);
		tasks->callbacks->on_exit_stop(thread);
		thread_continue(thread, PTRACE_CONT);
	} else if (stop.kind == STOP_INTERRUPT && trap_is_pending(thread)) {
		/* The interrupt overtook the trap's signal, which comes before any instruction. */
		status_on_pass_through(&thread->status);
		thread->resume.wants_interrupt_stop = true;
		thread_continue(thread, PTRACE_CONT);
	} else {
		wait_enqueue(thread);
	}
}

static bool collect(struct tasks *tasks, int flags)
{
	int status;
	pid_t tid = waitpid(-1, &status, __WALL | flags);

	if (tid > 0)
		receive(tasks, tid, stop_decode(status));
	else if (tid < 0 && errno == ECHILD && !(flags & WNOHANG))
		pause();
	return tid > 0;
}

/*
 * Waking an idle CPU can cost several times the rest of a stop, above all in a virtual machine, so
 * we stay awake for an event that comes soon. Where that does not pay, because hits are rare or
 * their thread needs our CPU, we try it ever more seldom. A poll that finds nothing wastes what
 * several others save, so stops that merely come in pairs do not keep it going.
 */
static bool poll_or_sleep(struct tasks *tasks)
{
	/* vtimestamp takes off what a stop costs its thread, and that includes waking us. */
	if (tasks->queue.never_polls)
		return collect(tasks, 0);
	if (tasks->queue.sleeps_until_poll > 0) {
		tasks->queue.sleeps_until_poll--;
		return collect(tasks, 0);
	}
	if (collect(tasks, WNOHANG))
		return true; /* a sleep would have been as quick */

	uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC) + LONGEST_POLL_NS;
	do {
		if (collect(tasks, WNOHANG)) {
			tasks->queue.sleeps_between_polls -= tasks->queue.sleeps_between_polls > 0;
			return true;
		}
	} while (clock_now_ns(CLOCK_MONOTONIC) < end_ns);

	tasks->queue.sleeps_between_polls =
		LESSER(2 * tasks->queue.sleeps_between_polls + HITS_TO_REPAY_A_POLL,
		       (unsigned)MOST_SLEEPS_BETWEEN_POLLS);
	tasks->queue.sleeps_until_poll = tasks->queue.sleeps_between_polls;
	return false; /* an alarm may have come due meanwhile */
}

static struct thread *dequeue(struct tasks *tasks)
{
	while (tasks->queue.next < tasks->queue.tids.count) {
		pid_t tid = tasks->queue.tids.items[tasks->queue.next++];
		struct thread *thread = map_get(&tasks->threads, tid);

		if (thread && thread_is_queued(thread) && thread->process)
			return thread;
	}
	tasks->queue.next = tasks->queue.tids.count = 0;
	return NULL;
}

bool wait_for_thread(struct thread *thread, wait_patience *gives_up, void *context)
{
	while (thread_is_running(thread) && !thread_is_exiting(thread))
		if (!collect(thread->tasks, 0) && gives_up && gives_up(thread, context))
			return false;
	return true;
}

bool wait_for_stop(struct thread *thread)
{
	wait_for_thread(thread, NULL, NULL);
	return thread_is_queued(thread) && !thread_is_exiting(thread) &&
	       thread->status.stop.kind != STOP_DEATH;
}

/* A thread that is frozen must not keep the run from ending. */
static bool delays_the_end(struct thread *thread, void *context UNUSED)
{
	return thread->tasks->stop_requested && task_stat(thread->tid, STAT_STATE) != 'R';
}

struct thread *wait_next(struct tasks *tasks)
{
	struct thread *exclusive = tasks->queue.exclusive_thread;

	/* One that job control has stopped may not go on until the others have stopped too. */
	if (exclusive && !exclusive->status.is_group_stopped &&
	    wait_for_thread(exclusive, delays_the_end, NULL) && wait_for_stop(exclusive))
		return exclusive;
	tasks->queue.exclusive_thread = NULL;

	struct thread *thread = dequeue(tasks);
	if (thread || !poll_or_sleep(tasks))
		return thread;
	while (tasks->threads.count > 1 && collect(tasks, WNOHANG))
		continue;
	return dequeue(tasks);
}

static bool is_asleep(struct thread *thread, void *context UNUSED)
{
	return task_stat(thread->tid, STAT_STATE) == 'S';
}

bool wait_for_stop_or_sleep(struct thread *thread)
{
	struct timers *timers = &thread->tasks->timers;
	uint64_t former_due_ns = timers->kernel_timer_due_ns;

	timers_interrupt_from(timers, clock_now_ns(CLOCK_MONOTONIC) + LONGEST_STEP_NS);
	bool sleeps = !wait_for_thread(thread, is_asleep, NULL);
	timers_interrupt_from(timers, former_due_ns);
	return sleeps;
}

static bool can_run_code(const struct thread *thread)
{
	return thread_is_running(thread) && !thread_is_exiting(thread) &&
	       !thread_is_blocked(thread);
}

/* A thread that hangs in the kernel may be waiting for one that we have stopped. */
static bool is_stuck(struct thread *thread, void *patience_ends_ns)
{
	if (clock_now_ns(CLOCK_MONOTONIC) >= *(const uint64_t *)patience_ends_ns)
		thread_check_if_stuck(thread);
	return thread_is_blocked(thread);
}

/* Waiting can add threads and processes, but removes none; those it adds have not started. */
void stop_other_threads(struct thread *thread)
{
	AUTO_VECTOR VECTOR(struct thread *) others = { 0 };

	VECTOR_EACH(process, &thread->process->vm->processes)
		VECTOR_EACH(other, &(*process)->threads)
			if (can_run_code(*other))
				vector_push(&others, *other);
	VECTOR_EACH(other, &others)
		thread_interrupt(*other);
	VECTOR_EACH(other, &others) {
		uint64_t patience_ends_ns = clock_now_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;

		wait_for_thread(*other, is_stuck, &patience_ends_ns);
	}
}

void wait_begin_exclusive(struct thread *thread)
{
	thread->tasks->queue.exclusive_thread = thread;
}

void wait_end_exclusive(struct tasks *tasks)
{
	tasks->queue.exclusive_thread = NULL;
}

void run_exclusively(struct thread *thread)
{
	stop_other_threads(thread);
	wait_begin_exclusive(thread);
}
