/*
 * The kernel drops an ignored signal, unless the thread that it is addressed to is traced. Then it
 * is queued, and any thread of the process may be woken to take it. While we hold some threads and
 * not others, that could be one of the others, whose sleeping call we could not restart.
 *
 * So those that sleep in such calls are held longest, and those to whom signals for the whole
 * process are addressed are held least: the first thread, and any that has children.
 */
#include "tracer/task/attach_order.h"

#include <sys/syscall.h>

#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

struct ranked_thread {
	pid_t tid;
	int risk;
};

bool attach_order_is_urgent(pid_t tid)
{
	return timeout_fragility(task_current_syscall(tid)) == ALWAYS_FAILS;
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
		long call = task_current_syscall(*tid);
		int fragility = (int)timeout_fragility(call);

		vector_push(&ranked,
			    { *tid, 2 * fragility - attracts_signals(process, *tid, call) });
	}
	vector_sort(&ranked, compare_risk);
	for (size_t i = 0; i < ranked.count; i++)
		tids->items[i] = ranked.items[i].tid;
}
