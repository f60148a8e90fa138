/*
 * Reaping a stop takes its signal away. If the tracer were killed after that, the program would
 * lose the signal, or go on from the middle of a trap. So signal stops are only looked at, with
 * WNOWAIT, and so are system call stops, which saves a call. Resuming the thread disposes of them.
 *
 * waitid() looks at our threads in a fixed order and shows the first that is ready. So a few busy
 * ones could starve the rest, and a stop that is not reaped hides all behind it. The cure for both
 * is a sweep, which asks after each thread by its ID.
 *
 * A thread has at most one event queued. It can only get a second by being killed, and then the
 * first no longer matters.
 */
#include "tracer/task/wait.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/os/timers.h"
#include "tracer/task/displaced_call.h"
#include "tracer/task/process.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"
#include "tracer/task/wakeup.h"

enum { LONGEST_STEP_NS = 2 * NS_PER_MS, LONGEST_HIDING_NS = 10 * NS_PER_MS };
enum { THREADS_SWEPT_FOR_EACH_TURN = 4 };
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

/* At an interrupt stop: whether the SIGTRAP of a trap or a watchpoint is yet to come. */
static bool trap_is_pending(struct thread *thread)
{
	uint64_t mask;

	return thread->process && !thread->signals.delivery.signal &&
	       (watchpoints_armed(thread) ||
		vm_has_trap(thread->process->vm,
			    thread_position(thread).pc - arch.trap_pc_advance)) &&
	       thread_get_signal_mask(thread, &mask) && !(mask & signal_bit(SIGTRAP)) &&
	       ptrace_signal_is_queued(thread->tid, SIGTRAP);
}

static void receive(struct tasks *tasks, pid_t tid, int status, bool is_reaped)
{
	struct thread *thread = map_get(&tasks->threads, tid) ?: thread_create(tasks, tid);
	struct stop stop = stop_decode(status);

	thread->unreaped_status = is_reaped ? 0 : status;
	status_on_wait_event(&thread->status, stop);
	thread->register_cache.state = REGISTERS_UNREAD;
	displaced_call_end(thread);
	if (stop.kind == STOP_EXEC)
		note_exec(thread);

	if (stop.kind == STOP_EXIT) {
		/*
		 * It cannot wait: an exec, or the death of a first thread, may be waiting for it.
		 */
		status_on_pass_through(&thread->status);
		tasks->callbacks->on_exit_stop(thread);
		thread_continue(thread, PTRACE_CONT);
	} else if (stop.kind == STOP_INTERRUPT &&
		   (trap_is_pending(thread) || wakeup_is_pending(thread))) {
		/* The interrupt overtook a signal of ours, which comes before any instruction. */
		status_on_pass_through(&thread->status);
		thread->resume.wants_interrupt_stop = true;
		thread_continue(thread, PTRACE_CONT);
	} else {
		wait_enqueue(thread);
	}
}

enum finding { FOUND_NOTHING, FOUND_EVENT, FOUND_KNOWN_STOP };

/* From one thread, or from any if the ID is 0. */
static enum finding collect_from(struct tasks *tasks, pid_t wanted, int flags)
{
	int status;
	pid_t tid = ptrace_wait(wanted, flags | WNOWAIT, &status);

	if (tid < 0 && errno == ECHILD && !wanted && !(flags & WNOHANG))
		pause();
	if (tid <= 0)
		return FOUND_NOTHING;

	const struct thread *known = map_get(&tasks->threads, tid);
	if (known && status && known->unreaped_status == status)
		return FOUND_KNOWN_STOP;

	enum stop_kind kind = stop_decode(status).kind;
	bool reaps = kind != STOP_SIGNAL && kind != STOP_SYSCALL;
	if (reaps && ptrace_wait(tid, WNOHANG, &status) != tid)
		return FOUND_NOTHING;
	receive(tasks, tid, status, reaps);
	return FOUND_EVENT;
}

/* A thread that has run exec answers to the ID of its process, which may have no other thread. */
static void sweep(struct tasks *tasks, bool includes_stopped)
{
	AUTO_VECTOR struct pid_list tids = { 0 };

	MAP_EACH(entry, &tasks->threads)
		if (includes_stopped || thread_is_running(entry->value))
			vector_push(&tids, (pid_t)entry->key);
	VECTOR_EACH(process, &tasks->processes)
		if ((*process)->threads.count && !map_get(&tasks->threads, (*process)->pid))
			vector_push(&tids, (*process)->pid);
	VECTOR_EACH(tid, &tids)
		collect_from(tasks, *tid, WNOHANG);
	tasks->queue.turns_since_sweep = 0;
}

static bool collect(struct tasks *tasks, int flags)
{
	enum finding finding = collect_from(tasks, 0, flags);

	if (finding == FOUND_KNOWN_STOP)
		sweep(tasks, true);
	return finding != FOUND_NOTHING;
}

/* The thread may be waiting for the exit of others, which a known stop hides from us. */
static bool collect_for(struct thread *thread)
{
	struct tasks *tasks = thread->tasks;
	enum finding finding = collect_from(tasks, 0, 0);

	if (finding != FOUND_KNOWN_STOP)
		return finding == FOUND_EVENT;
	if (collect_from(tasks, thread->tid, WNOHANG) == FOUND_EVENT)
		return true;

	uint64_t former_due_ns = tasks->timers.kernel_timer_due_ns;
	uint64_t due_ns = clock_now_ns(CLOCK_MONOTONIC) + LONGEST_HIDING_NS;
	timers_interrupt_from(&tasks->timers,
			      former_due_ns ? LESSER(former_due_ns, due_ns) : due_ns);
	finding = collect_from(tasks, thread->tid, 0);
	timers_interrupt_from(&tasks->timers, former_due_ns);
	if (finding != FOUND_EVENT)
		sweep(tasks, true);
	return finding == FOUND_EVENT;
}

void wait_cancel_signal(struct thread *thread)
{
	int status, known = thread->unreaped_status;

	thread->unreaped_status = 0;
	if (known && ptrace_wait(thread->tid, WNOHANG, &status) == thread->tid && status != known)
		receive(thread->tasks, thread->tid, status, true);
}

/*
 * Waking an idle CPU can cost several times the rest of a stop, above all in a virtual machine, so
 * we stay awake for an event that comes soon. Where that does not pay, because hits are rare or
 * their thread needs our CPU, we try it ever more seldom. A poll that finds nothing wastes what
 * several others save, so stops that merely come in pairs do not keep it going.
 */
static bool poll_or_sleep(struct tasks *tasks)
{
	bool expects_stop = tasks->queue.expects_stop;
	uint64_t polled_ns = tasks->queue.polled_ns;

	if (timers_take_signal(&tasks->timers))
		return collect(tasks, WNOHANG);
	tasks->queue.expects_stop = false;
	tasks->queue.polled_ns = 0;

	/* vtimestamp takes off what a stop costs its thread, and that includes waking us. */
	if (tasks->queue.never_polls)
		return collect(tasks, 0);
	if (tasks->queue.sleeps_until_poll > 0 && !expects_stop) {
		tasks->queue.sleeps_until_poll--;
		return collect(tasks, 0);
	}
	if (collect(tasks, WNOHANG))
		return true; /* a sleep would have been as quick */

	uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC) - polled_ns;
	do {
		bool has_event = collect(tasks, WNOHANG);

		if (has_event || timers_take_wake(&tasks->timers)) {
			tasks->queue.sleeps_between_polls -= tasks->queue.sleeps_between_polls > 0;
			return has_event;
		}
		polled_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns;
	} while (polled_ns < LONGEST_POLL_NS && !timers_take_signal(&tasks->timers));

	if (polled_ns < LONGEST_POLL_NS) {
		tasks->queue.polled_ns = polled_ns;
		return false;
	}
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
		if (!collect_for(thread) && thread_is_running(thread) && gives_up &&
		    gives_up(thread, context))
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
	if (tasks->threads.count > 1 &&
	    ++tasks->queue.turns_since_sweep >= tasks->threads.count / THREADS_SWEPT_FOR_EACH_TURN)
		sweep(tasks, false);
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

void wait_begin_exclusive(struct thread *thread)
{
	thread->tasks->queue.exclusive_thread = thread;
}

void wait_end_exclusive(struct tasks *tasks)
{
	tasks->queue.exclusive_thread = NULL;
}
