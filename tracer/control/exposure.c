/*
 * The kernel drops an ignored signal, unless the thread that it is addressed to is traced. Then it
 * is queued, and any thread of the process may be woken to take it. While we hold some threads and
 * not others, that could be one of the others, whose sleeping call we could not restart.
 *
 * So those that sleep in such calls are held longest, and those to whom signals for the whole
 * process are addressed are held least: the first thread, and any that has children.
 */
#include "tracer/control/exposure.h"

#include "base/buffer.h"
#include "tracer/control/timeouts.h"
#include "tracer/procfs.h"

struct ranked_thread {
	pid_t tid;
	int exposure;
};

static long current_call(pid_t tid)
{
	AUTO_BUFFER struct buffer text = { 0 };
	char *end;

	procfs_read(tid, "syscall", &text);

	long number = strtol(buffer_text(&text), &end, 10);
	return *end == ' ' ? number : -1;
}

static bool attracts_signals(pid_t pid, pid_t tid)
{
	AUTO_FREE char *name = xasprintf("task/%d/children", tid);
	AUTO_BUFFER struct buffer children = { 0 };

	return tid == pid || (procfs_read(pid, name, &children) && children.length > 0);
}

static int compare_exposure(const void *a, const void *b)
{
	const struct ranked_thread *left = a, *right = b;

	return left->exposure != right->exposure ? COMPARE(right->exposure, left->exposure)
						 : COMPARE(left->tid, right->tid);
}

void exposure_sort(pid_t pid, struct pid_list *tids)
{
	AUTO_VECTOR VECTOR(struct ranked_thread) ranked = { 0 };

	if (tids->count < 2)
		return;
	VECTOR_EACH(tid, tids) {
		int fragility = (int)timeout_fragility(current_call(*tid));

		vector_push(&ranked, { *tid, 2 * fragility - attracts_signals(pid, *tid) });
	}
	vector_sort(&ranked, compare_exposure);
	for (size_t i = 0; i < ranked.count; i++)
		tids->items[i] = ranked.items[i].tid;
}
