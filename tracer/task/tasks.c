#include "tracer/task/tasks.h"

#include "base/error.h"
#include "dlang/options.h"
#include "tracer/os/timers.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

void tasks_forget_threads(struct tasks *tasks)
{
	while (tasks->threads.count)
		thread_destroy(map_next(&tasks->threads, NULL)->value);
}

void tasks_deinit(struct tasks *tasks)
{
	map_deinit(&tasks->threads);
	vector_deinit(&tasks->processes);
	vector_deinit(&tasks->queue.tids);
	buffer_deinit(&tasks->journal.text);
	death_signal_deinit(&tasks->death_signal);
	timers_deinit(&tasks->timers);
	error_free(tasks->failure);
}

struct process *tasks_find_process(const struct tasks *tasks, pid_t pid)
{
	VECTOR_EACH(process, &tasks->processes)
		if ((*process)->pid == pid)
			return *process;
	return NULL;
}

bool tasks_follow_children(const struct tasks *tasks)
{
	return tasks->options->follow || tasks->open_ended;
}

void tasks_fail(struct tasks *tasks, struct error *error)
{
	if (tasks->failure)
		error_free(error);
	else
		tasks->failure = error;
}

void tasks_announce(struct occurrence occurrence)
{
	struct tasks *tasks = occurrence.thread->tasks;

	tasks->callbacks->observe(tasks, &occurrence);
}
