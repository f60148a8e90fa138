/*
 * The self-> variables of tasks, such as goroutines. For as long as a probe fires in a task, the
 * thread's machine has the task's two areas in place of its own.
 *
 * Nothing tells us when a task ends. Its variables go once they are all 0, as most scripts leave
 * them, or else when another task turns up with its descriptor.
 */
#include <string.h>

#include "dlang/runtime/table.h"
#include "dlang/session_state.h"

enum { LOCALS, ELEMENTS };

static const enum area_id task_areas[TASK_AREA_COUNT] = { AREA_THREAD_LOCALS,
							  AREA_THREAD_ELEMENTS };

struct session_task {
	struct task_name name;
	struct storage areas[TASK_AREA_COUNT];
};

/* A pid has 22 bits and an address 48, of which the lowest 6 tell no two descriptors apart. */
static uint64_t key_of(struct task_name name)
{
	return (uint64_t)name.process << 42 ^ name.address >> 6;
}

static void remove_task(struct session *session, struct session_task *task)
{
	map_remove(&session->tasks, key_of(task->name));
	for (size_t i = 0; i < TASK_AREA_COUNT; i++)
		storage_release(&task->areas[i]);
	free(task);
}

static struct session_task *find_task(struct session *session, struct task_name name)
{
	struct session_task *task = map_get(&session->tasks, key_of(name));

	if (task && task->name.id == name.id)
		return task;
	if (task)
		remove_task(session, task);
	task = xmalloc(sizeof *task);
	task->name = name;
	storage_init(&task->areas[LOCALS], &session->tasks_budget);
	storage_init(&task->areas[ELEMENTS], &session->elements_budget);
	map_put(&session->tasks, key_of(name), task);
	return task;
}

static bool is_blank(const struct session_task *task)
{
	const struct area *locals = &task->areas[LOCALS].area;

	for (size_t i = 0; i < locals->size; i++)
		if (locals->bytes[i])
			return false;
	return table_is_empty(&task->areas[ELEMENTS].area);
}

void session_enter_task(struct session_thread *thread, struct task_name name)
{
	thread->last_task = name;
	if (!name.address)
		return;

	struct session_task *task = find_task(thread->session, name);
	for (size_t i = 0; i < TASK_AREA_COUNT; i++) {
		thread->set_aside[i] = thread->machine.areas[task_areas[i]];
		thread->machine.areas[task_areas[i]] = &task->areas[i].area;
	}
}

void session_leave_task(struct session_thread *thread)
{
	if (!thread->last_task.address)
		return;

	struct session_task *task = find_task(thread->session, thread->last_task);
	for (size_t i = 0; i < TASK_AREA_COUNT; i++)
		thread->machine.areas[task_areas[i]] = thread->set_aside[i];
	if (is_blank(task))
		remove_task(thread->session, task);
}

void session_inherit_task(struct session_thread *thread)
{
	if (!thread->last_task.address)
		return;

	const struct session_task *task = find_task(thread->session, thread->last_task);
	for (size_t i = 0; i < TASK_AREA_COUNT; i++) {
		const struct area *from = &task->areas[i].area;
		struct area *to = thread->machine.areas[task_areas[i]];

		if (to->size > 0)
			memset(to->bytes, 0, to->size);
		if (from->size > 0 && area_reserve(to, 0, from->size))
			memcpy(to->bytes, from->bytes, from->size);
		else if (from->size > 0)
			thread->session->mishaps[MISHAP_VARIABLE_DROPPED]++;
	}
	thread->last_task = (struct task_name){ 0 };
}

void session_end_tasks(struct session *session, uint32_t process)
{
	AUTO_VECTOR VECTOR(struct session_task *) ended = { 0 };

	MAP_EACH(entry, &session->tasks) {
		struct session_task *task = entry->value;

		if (process == ALL_PROCESSES || task->name.process == process)
			vector_push(&ended, task);
	}
	VECTOR_EACH(task, &ended)
		remove_task(session, *task);
}
