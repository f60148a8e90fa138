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

static int risk(const struct ranked_thread *thread)
{
	return 2 * (int)thread->fragility - thread->attracts_signals;
}

static int compare_risk(const void *a, const void *b)
{
	const struct ranked_thread *left = a, *right = b;

	return COMPARE(risk(right), risk(left)) ?: COMPARE(left->tid, right->tid);
}

void attach_order_rank(struct attach_order *order, const struct process *process,
		       const struct pid_list *tids)
{
	VECTOR_EACH(tid, tids) {
		long call = task_current_syscall(*tid);

		vector_push(order, { *tid, timeout_fragility(call),
				     attracts_signals(process, *tid, call) });
	}
	vector_sort(order, compare_risk);
}

/* One that runs is less fit than one that sleeps, since it may be about to make a fragile call. */
static int fitness_as_caller(const struct ranked_thread *thread)
{
	uint64_t state =
		thread->fragility == ALWAYS_RESTARTED ? task_stat(thread->tid, STAT_STATE) : 0;

	if (state != 'S' && state != 'R')
		return 0;
	return 1 + 2 * !thread->attracts_signals + (state == 'S');
}

pid_t attach_order_choose_caller(const struct attach_order *order)
{
	enum { FITTEST = 4 };
	pid_t best = 0;
	int best_fitness = 0;

	for (size_t i = 0; i < order->count && best_fitness < FITTEST; i++) {
		int fitness = fitness_as_caller(&order->items[i]);

		if (fitness > best_fitness) {
			best = order->items[i].tid;
			best_fitness = fitness;
		}
	}
	return best;
}
