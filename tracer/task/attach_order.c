/*
 * The kernel drops an ignored signal, unless the thread that it is addressed to is traced. Then it
 * is queued, and any thread of the process may be woken to take it. While we hold some threads and
 * not others, that could be one of the others, whose sleeping call we could not restart.
 *
 * So those that sleep in such calls are held longest, and those to whom signals for the whole
 * process are addressed are held least: the first thread, and any that has children.
 *
 * A thread that we hold can be caught out too. If another, on its way back from a stop, takes the
 * signal first, the sleeper's call ends with no stop to tell us of it. Only stopping at every call
 * rules that out, so we do it while such signals are coming.
 */
#include "tracer/task/attach_order.h"

#include <sys/syscall.h>

#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

#define WATCH_NS (UINT64_C(2) * NS_PER_SECOND)

struct ranked_thread {
	pid_t tid;
	int risk;
};

static long current_call(pid_t tid)
{
	AUTO_BUFFER struct buffer text = { 0 };
	char *end;

	procfs_read(tid, "syscall", &text);

	long number = strtol(buffer_text(&text), &end, 10);
	return *end == ' ' ? number : -1;
}

bool attach_order_is_urgent(pid_t tid)
{
	return timeout_fragility(current_call(tid)) == ALWAYS_FAILS;
}

/* Not every kernel lists a thread's children, so what it has done and is doing counts too. */
static bool attracts_signals(const struct process *process, pid_t tid, long call)
{
	const struct thread *thread = map_get(&process->tasks->threads, tid);
	AUTO_FREE char *name = xasprintf("task/%d/children", tid);
	AUTO_BUFFER struct buffer children = { 0 };

	return tid == process->pid || (thread && thread->signals.children.count) ||
	       call == SYS_wait4 || call == SYS_waitid || call == SYS_clone || call == SYS_clone3 ||
	       (procfs_read(process->pid, name, &children) && children.length > 0);
}

static int compare_risk(const void *a, const void *b)
{
	const struct ranked_thread *left = a, *right = b;

	return left->risk != right->risk ? COMPARE(right->risk, left->risk)
					 : COMPARE(left->tid, right->tid);
}

void attach_order_sort(const struct process *process, struct pid_list *tids)
{
	AUTO_VECTOR VECTOR(struct ranked_thread) ranked = { 0 };

	if (tids->count < 2)
		return;
	VECTOR_EACH(tid, tids) {
		long call = current_call(*tid);
		int fragility = (int)timeout_fragility(call);

		vector_push(&ranked,
			    { *tid, 2 * fragility - attracts_signals(process, *tid, call) });
	}
	vector_sort(&ranked, compare_risk);
	for (size_t i = 0; i < ranked.count; i++)
		tids->items[i] = ranked.items[i].tid;
}

bool ignored_signals_call_for_watch(const struct thread *thread)
{
	return thread->signals.last_ignored_ns &&
	       clock_now_ns(CLOCK_MONOTONIC) - thread->signals.last_ignored_ns < WATCH_NS;
}

/* A thread that sleeps may be in a call that began unseen, and a stop brings that into view. */
void ignored_signals_note(const struct process *process)
{
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (process->threads.count < 2)
		return;
	VECTOR_EACH(each, &process->threads) {
		struct thread *thread = *each;

		if (!ignored_signals_call_for_watch(thread) && !thread_is_exiting(thread) &&
		    !syscall_find_fragile(current_call(thread->tid)))
			continue;
		thread->signals.last_ignored_ns = now_ns;
		thread->call.watched = true;
		if (thread_is_running(thread) && !thread->entries_are_seen)
			thread_interrupt(thread);
	}
}
