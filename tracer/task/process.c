#include "tracer/task/process.h"

#include "tracer/run/core.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"

struct process *process_create(struct tracer *tracer, pid_t pid, enum process_role role)
{
	struct process *process = xmalloc(sizeof *process);

	*process = (struct process){
		.tracer = tracer, .pid = pid, .lineage = pid, .role = role, .course = COURSE_RUNNING
	};
	vector_push(&tracer->processes, process);
	return process;
}

void process_destroy(struct process *process)
{
	while (process->threads.count)
		thread_destroy(vector_last(&process->threads));
	vector_deinit(&process->threads);
	space_leave(process);
	vector_remove_value(&process->tracer->processes, process);
	free(process);
}

struct thread *process_live_thread(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!(*thread)->exiting)
			return *thread;
	return NULL;
}

bool process_is_target(const struct process *process)
{
	return process->role != ROLE_VM_SHARER && !process->is_retained &&
	       process->course != COURSE_LEAVING && process->course != COURSE_DISMISSED;
}

bool process_is_traced(const struct process *process)
{
	return process->tracer->session && process_is_target(process);
}

bool process_dies_with_tracer(const struct process *process)
{
	const struct process *founder = tracer_find_process(process->tracer, process->lineage);

	return process->filtering.is_on || (founder && founder->role == ROLE_COMMAND);
}

void process_stop_threads(struct process *process, enum process_course course)
{
	process->course = course;
	VECTOR_EACH(thread, &process->threads)
		thread_interrupt(*thread);
}

/*
 * A thread in vfork or stuck runs no code before it reports again. A first thread that has exited
 * is not reported until all the others have.
 */
static bool is_at_rest(const struct thread *thread)
{
	if (thread->exiting)
		return thread->tid == thread->process->pid;
	return !thread->has_report && (thread->parked || thread->in_vfork || thread->stuck);
}

bool process_is_stopped(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		if (!is_at_rest(*thread))
			return false;
	return process_live_thread(process) != NULL;
}

void process_resume(struct process *process)
{
	if (process->course != COURSE_STOPPING)
		return;
	process->course = COURSE_RUNNING;
	VECTOR_EACH(thread, &process->threads) {
		if ((*thread)->parked) {
			(*thread)->parked = false;
			(*thread)->wants_interrupt_stop |= short_io_is_pending(*thread);
			thread_resume(*thread);
		}
	}
}
