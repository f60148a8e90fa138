/*
 * The kernel drops an ignored signal, unless the thread that it is addressed to is traced. Then it
 * is queued, and any thread of the process may be woken to take it. While we hold some threads and
 * not others, that could be one of the others, whose sleeping call we could not restart.
 *
 * So those to whom signals for the whole process are addressed are held least: the first thread,
 * and any that has children. Apart from that, those that sleep in such calls are held longest.
 */
#include "tracer/task/attach_order.h"

#include <sys/syscall.h>

#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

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

static int compare_rank(const void *a, const void *b)
{
	const struct ranked_thread *left = a, *right = b;

	if (left->attracts_signals != right->attracts_signals)
		return COMPARE(left->attracts_signals, right->attracts_signals);
	return COMPARE(right->fragility, left->fragility) ?: COMPARE(left->tid, right->tid);
}

void attach_order_rank(struct attach_order *order, const struct process *process,
		       const struct pid_list *tids)
{
	VECTOR_EACH(tid, tids) {
		long call = tids->count > 1 ? task_current_syscall(*tid) : -1;

		vector_push(order, { *tid, timeout_fragility(call), call >= 0,
				     attracts_signals(process, *tid, call) });
	}
	vector_sort(order, compare_rank);
}

static bool can_be_stopped(pid_t tid)
{
	uint64_t state = task_stat(tid, STAT_STATE);

	return state == 'S' || state == 'R';
}

static const struct ranked_thread *find_caller(const struct attach_order *order,
					       bool attracts_signals, bool is_in_call)
{
	VECTOR_EACH(thread, order)
		if (thread->fragility == ALWAYS_RESTARTED &&
		    thread->attracts_signals == attracts_signals &&
		    thread->is_in_call == is_in_call && can_be_stopped(thread->tid))
			return thread;
	return NULL;
}

/* One that runs is less fit than one that sleeps, since it may be about to make a fragile call. */
const struct ranked_thread *attach_order_choose_caller(const struct attach_order *order)
{
	const struct ranked_thread *quiet =
		find_caller(order, false, true) ?: find_caller(order, false, false);

	return quiet ?: find_caller(order, true, true) ?: find_caller(order, true, false);
}
