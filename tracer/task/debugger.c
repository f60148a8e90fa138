/*
 * A thread can have only one tracer. LeakSanitizer starts a process that stops all threads of the
 * program with ptrace, as do crash reporters, and a followed gdb traces its own child. We step
 * aside for them: both processes are let go before the call, the one that makes it last.
 */
#include "tracer/task/debugger.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "tracer/os/procfs.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

/* The process that the call would have to trace, if we hold it. */
static struct process *debuggee_of(struct thread *thread, const struct syscall_request *request)
{
	uint64_t operation = request->arguments[0];

	if (request->number != SYS_ptrace)
		return NULL;
	if (operation == PTRACE_TRACEME)
		return thread->process;
	if (operation != PTRACE_ATTACH && operation != PTRACE_SEIZE)
		return NULL;

	const struct thread *wanted =
		map_get(&thread->tasks->threads,
			procfs_translate_id(thread->tid, (pid_t)request->arguments[1]));
	return wanted && wanted->process != thread->process && !thread_is_exiting(wanted)
		       ? wanted->process
		       : NULL;
}

/* One that merely runs in another's memory cannot go while the traps stay there. */
static void step_aside_from(struct process *process, const char *reason)
{
	VECTOR_EACH(sharer, &process->vm->processes)
		process_release_because(*sharer, reason);
}

bool debugger_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	struct process *debuggee = debuggee_of(thread, request);

	if (!debuggee || debuggee->filtering.is_on)
		return false;
	step_aside_from(debuggee, "the program is about to trace it, as a leak checker or a "
				  "debugger does, and it can have only one tracer");
	if (debuggee != thread->process) {
		step_aside_from(thread->process, "it is about to trace a process that we held");
		thread->process->debuggee = debuggee->pid;
	}
	return true;
}

bool debugger_has_to_wait(const struct process *process)
{
	const struct process *debuggee =
		process->debuggee ? tasks_find_process(process->tasks, process->debuggee) : NULL;

	if (!debuggee || debuggee->state != PROCESS_LEAVING || debuggee->debuggee)
		return false;
	VECTOR_EACH(thread, &debuggee->threads)
		if (!thread_is_blocked(*thread) && !thread_is_exiting(*thread))
			return true;
	return false;
}
