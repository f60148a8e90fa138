/*
 * A thread can have only one tracer. LeakSanitizer starts a process that stops all threads of the
 * program with ptrace, as do crash reporters, and a followed gdb traces its own child. We step
 * aside for them: both processes are let go before the call, the one that makes it last.
 */
#include "tracer/task/debugger.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/run/core.h"
#include "tracer/run/release.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

static bool has_dynamic_string(const struct space *space, const char *start)
{
	const struct module *executable = space_executable(space);
	struct range range;

	if (!executable || !object_section(executable->image->object, ".dynstr", &range))
		return false;

	const uint8_t *strings = object_view(executable->image->object, range);
	return strings && memmem(strings, range.end - range.start, start, strlen(start));
}

/* A sanitizer shows by its library, or by its functions if it is linked statically. */
bool debugger_is_expected(const struct space *space)
{
	static const char *const signs[] = { "libasan.so", "liblsan.so", "__asan_init", "__lsan_" };

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (has_dynamic_string(space, signs[i]))
			return true;
	return tracer_follows_children(space->tracer) && !space->tracer->traces_syscalls &&
	       has_dynamic_string(space, "ptrace");
}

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
		map_get(&thread->tracer->threads,
			procfs_translate_id(thread->tid, (pid_t)request->arguments[1]));
	return wanted && wanted->process != thread->process && !wanted->exiting ? wanted->process
										: NULL;
}

/* One that merely runs in another's memory cannot go while the traps stay there. */
static void step_aside_from(struct process *process, const char *reason)
{
	VECTOR_EACH(sharer, &process->space->processes)
		release_with_notice(*sharer, reason);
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
		process->debuggee ? tracer_find_process(process->tracer, process->debuggee) : NULL;

	if (!debuggee || debuggee->course != COURSE_LEAVING || debuggee->debuggee)
		return false;
	VECTOR_EACH(thread, &debuggee->threads)
		if (!(*thread)->in_vfork && !(*thread)->stuck && !(*thread)->exiting)
			return true;
	return false;
}
