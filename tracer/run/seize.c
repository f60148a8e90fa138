/*
 * Threads are seized one by one while the others run on and make more. Those that a seized thread
 * makes come to us by themselves, unless it was inside clone already. So we seize all that we can
 * see, stop them, and look again, until there is none that we do not hold.
 *
 * Where a stop could make a call such as epoll_wait() fail, one thread is stopped before all that:
 * the first caller. It installs the handler for wakeups (tracer/task/wakeup.h).
 */
#include "tracer/run/seize.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/error.h"
#include "dlang/options.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/refusal.h"
#include "tracer/run/core.h"
#include "tracer/run/events.h"
#include "tracer/run/hooks.h"
#include "tracer/space/space.h"
#include "tracer/task/attach_order.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/world.h"

enum { PATIENCE_FOR_EXEC_NS = 20 * NS_PER_MS, MOST_RETRIES = 3 };

/* One pass over the threads that /proc lists. */
struct seize_pass {
	struct process *process;
	struct attach_order order;
	bool has_found_more; /* than we had, even if they were gone before we got them */
	bool has_met_exec;
};

/* --- One thread --- */

bool seize_is_needless(pid_t tid)
{
	struct task_status status;

	return !procfs_status(tid, &status) || status.state == 'Z' || status.state == 'X' ||
	       status.tracer_pid == getpid();
}

struct seizure {
	pid_t tid;
	int errno_value;
};

static void make_seizure(void *context)
{
	struct seizure *seizure = context;

	seizure->errno_value = ptrace_seize(seizure->tid, TRACE_OPTIONS) ? 0 : errno;
}

/*
 * Gives 0 or an errno value. PTRACE_SEIZE waits for any exec in the process, and an exec waits for
 * us to reap the seized threads that it has killed. A timer breaks that deadlock, with EAGAIN.
 */
static int try_to_seize(struct tasks *tasks, pid_t tid)
{
	uint64_t due_ns = clock_now_ns(CLOCK_MONOTONIC) + PATIENCE_FOR_EXEC_NS;
	struct seizure seizure = { .tid = tid };
	struct task_status status;

	do {
		if (timers_call_until(&tasks->timers, due_ns, make_seizure, &seizure))
			return seizure.errno_value;
		if (procfs_status(tid, &status) && status.tracer_pid == getpid())
			return 0;
	} while (clock_now_ns(CLOCK_MONOTONIC) < due_ns);
	return EAGAIN;
}

/* If it was in exec, it has come out of that as the first thread. */
static void add_seized_thread(struct process *process, pid_t tid)
{
	if (tgkill(process->pid, tid, 0) < 0 && errno == ESRCH)
		tid = process->pid;

	struct thread *replaced = map_get(&process->tasks->threads, tid);
	if (replaced)
		thread_destroy(replaced);
	thread_join_process(thread_create(process->tasks, tid), process);
}

static struct error *seize_if_new(struct seize_pass *pass, pid_t tid)
{
	struct tasks *tasks = pass->process->tasks;

	if (pass->has_met_exec || map_get(&tasks->threads, tid))
		return NULL;

	int errno_value = try_to_seize(tasks, tid);

	/* A first thread that an exec has just killed refuses too. Its ID is then another's. */
	for (int i = 0; i < MOST_RETRIES && errno_value == EPERM && !seize_is_needless(tid); i++)
		errno_value = try_to_seize(tasks, tid);
	if (errno_value == 0)
		add_seized_thread(pass->process, tid);
	else if (errno_value == EAGAIN)
		pass->has_met_exec = true;
	else if (errno_value != ESRCH)
		return seize_is_needless(tid) ? NULL : refusal_explain(tid, errno_value);
	pass->has_found_more = true;
	return NULL;
}

static void interrupt_once(struct thread *thread)
{
	if (thread && thread_is_running(thread) && !thread->resume.wants_interrupt_stop)
		thread_interrupt(thread);
}

/* --- Passes --- */

static struct seize_pass begin_pass(struct process *process)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	struct seize_pass pass = { .process = process };

	procfs_threads(process->pid, &tids);
	world_forget_replaced_first_thread(process);
	attach_order_rank(&pass.order, process, &tids);
	return pass;
}

#define AUTO_PASS __attribute__((cleanup(end_pass)))
static void end_pass(struct seize_pass *pass)
{
	vector_deinit(&pass->order);
}

/*
 * A thread that is interrupted wakes and may take our CPU, so most are seized before any is. Those
 * that attract signals are stopped only when the others have been: see attach_order.c.
 */
static struct error *seize_in_order(struct seize_pass *pass)
{
	const struct map *threads = &pass->process->tasks->threads;

	VECTOR_EACH(thread, &pass->order) {
		bool is_urgent = thread->fragility == ALWAYS_FAILS;

		if (is_urgent || !thread->attracts_signals)
			TRY(seize_if_new(pass, thread->tid));
		if (is_urgent && !thread->attracts_signals)
			interrupt_once(map_get(threads, thread->tid));
	}
	VECTOR_EACH(thread, &pass->order)
		if (!thread->attracts_signals)
			interrupt_once(map_get(threads, thread->tid));
	VECTOR_EACH(thread, &pass->order) {
		TRY(seize_if_new(pass, thread->tid));
		interrupt_once(map_get(threads, thread->tid));
	}

	/* While threads exit, /proc can skip one that we have had since an earlier pass. */
	VECTOR_EACH(thread, &pass->process->threads)
		interrupt_once(*thread);
	return NULL;
}

/*
 * Once the caller is traced, an ignored signal that is addressed to it may wake any sleeper. So the
 * sleepers are seized before it, but not interrupted.
 */
static struct error *seize_first_caller(struct seize_pass *pass, const struct ranked_thread *caller)
{
	VECTOR_EACH(thread, &pass->order)
		if (thread->fragility != ALWAYS_RESTARTED)
			TRY(seize_if_new(pass, thread->tid));
	TRY(seize_if_new(pass, caller->tid));
	interrupt_once(map_get(&pass->process->tasks->threads, caller->tid));
	return NULL;
}

static bool may_fail_at_a_stop(const struct seize_pass *pass)
{
	VECTOR_EACH(thread, &pass->order)
		if (thread->fragility == ALWAYS_FAILS)
			return true;
	return hooks_find_epoll(pass->process);
}

static struct error *prepare_for_wakeups(struct tracer *tracer, struct process *process)
{
	if (!process->vm->is_open || process->tasks->options->unguarded)
		return NULL;

	AUTO_PASS struct seize_pass pass = begin_pass(process);
	if (pass.order.count < 2 || !may_fail_at_a_stop(&pass))
		return NULL;

	const struct ranked_thread *chosen = attach_order_choose_caller(&pass.order);
	if (!chosen)
		return NULL;
	TRY(seize_first_caller(&pass, chosen));
	process = events_await_interrupted(tracer, process->pid);

	struct thread *caller = process ? map_get(&tracer->tasks.threads, chosen->tid) : NULL;
	if (caller && thread_is_stopped(caller) && process_space(process)->is_provisional &&
	    !vm_is_gone(process->vm))
		rescue_install_early(caller);
	return NULL;
}

/* --- Waiting --- */

static bool has_no_thread_in_vfork(struct tracer *tracer, pid_t pid)
{
	struct process *process = tasks_find_process(&tracer->tasks, pid);
	bool has_any = false;

	if (!process || tracer->tasks.stop_requested ||
	    clock_now_ns(CLOCK_MONOTONIC) >= tracer->vfork_wait_ends_ns)
		return true;
	VECTOR_EACH(thread, &process->threads)
		has_any |= (*thread)->status.block == BLOCK_VFORK;
	return !has_any;
}

/*
 * A thread in vfork has most signals blocked for the time being, so it is waited for. But only for
 * a second, since its child may be waiting for a thread that we hold.
 */
static bool await_all_stopped(struct tracer *tracer, pid_t pid)
{
	if (!events_await_stopped(tracer, pid))
		return false;
	tracer->vfork_wait_ends_ns = clock_now_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;
	events_run_until(tracer, has_no_thread_in_vfork, pid);
	return events_await_stopped(tracer, pid);
}

struct error *seize_all_threads(struct process *process)
{
	struct tracer *tracer = tracer_of(process->tasks);
	pid_t pid = process->pid;
	bool are_held = false;

	TRY(prepare_for_wakeups(tracer, process));
	while ((process = tasks_find_process(&tracer->tasks, pid)) &&
	       process->state == PROCESS_STOPPING && !tracer->tasks.stop_requested) {
		AUTO_PASS struct seize_pass pass = begin_pass(process);

		process_begin_attach(process); /* each pass has its own time for threads to stop */
		TRY(seize_in_order(&pass));
		if (!pass.has_found_more && are_held)
			return NULL;
		if (!pass.has_found_more && !process->threads.count)
			break;
		if (pass.has_met_exec)
			events_run_for(tracer, PATIENCE_FOR_EXEC_NS);
		are_held = await_all_stopped(tracer, pid);
	}
	return error_create(tracer->tasks.stop_requested ? "interrupted" : "it has exited");
}
