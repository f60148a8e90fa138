/*
 * execname in the target. Asking the kernel would take longer than the rest of a hit, so each
 * thread buffer has a copy of the name, and hooks watch for a change (task/renaming.h). Once the
 * process has its file comm open it can change its name unseen, so from then on the tracer is
 * asked.
 */
#include "tracer/engine/jump/execname.h"

#include <sys/prctl.h>

#include "base/text.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/process.h"
#include "tracer/task/renaming.h"
#include "tracer/task/thread.h"

/* The file of any thread but the first is of no concern. */
static bool is_file_of_name(const struct thread *thread, int fd)
{
	AUTO_FREE char *entry = xasprintf("fd/%d", fd);
	AUTO_FREE char *path = procfs_link(thread->tid, entry);

	if (!path || !text_equal(path_basename(path), "comm"))
		return false;

	AUTO_FREE char *of_first = xasprintf("/%d/comm", procfs_innermost_id(thread->process->pid));
	AUTO_FREE char *as_we_know_it = xasprintf("/%d/comm", thread->process->pid);
	return text_ends_with(path, of_first) || text_ends_with(path, as_we_know_it);
}

/* The agent may be reading the present copy, so the new one goes beside it. */
void execname_tell(struct thread_buffer *buffer)
{
	struct shared_thread_buffer *shared = buffer->shared;
	const struct jump_engine *engine = buffer->engine;
	uint32_t next = !shared->execname_in_use;

	if (engine->execname != EXECNAME_UNUSED)
		task_name(buffer->thread->process->pid, shared->execnames[next]);
	__atomic_store_n(&shared->execname_in_use, next, __ATOMIC_RELEASE);
	shared->has_execname = engine->execname == EXECNAME_WATCHED;
}

static void tell_all(struct jump_engine *engine)
{
	VECTOR_EACH(buffer, &engine->buffers)
		if ((*buffer)->thread)
			execname_tell(*buffer);
}

void execname_watch(struct jump_engine *engine, const struct thread *thread)
{
	AUTO_VECTOR struct pid_list descriptors = { 0 };

	if (engine->execname != EXECNAME_WANTED)
		return;
	engine->execname = EXECNAME_WATCHED;
	procfs_descriptors(thread->tid, &descriptors);
	VECTOR_EACH(fd, &descriptors)
		if (is_file_of_name(thread, *fd))
			engine->execname = EXECNAME_UNKNOWN;
	engine->needs_more_hooks = true;
	tell_all(engine);
}

bool execname_watches_syscall(const struct space *space, long number)
{
	const struct jump_engine *engine = jump_engine_of(space);

	return engine && engine->execname == EXECNAME_WATCHED && syscall_opens_file(number);
}

bool execname_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	enum renaming_state *renaming = &engine_thread(thread)->renaming;

	if (request->number == SYS_prctl && (int)request->arguments[0] == PR_SET_NAME &&
	    thread->tid == thread->process->pid)
		*renaming = RENAMES_ITSELF;
	else if (execname_watches_syscall(thread_space(thread), request->number) &&
		 open_may_be_of_name(request, &thread->memory))
		*renaming = MAY_OPEN_NAME;
	return *renaming != RENAMES_NOTHING;
}

void execname_after_stop(struct thread *thread)
{
	struct jump_engine *engine = jump_engine_of(thread_space(thread));
	enum renaming_state *renaming = &engine_thread(thread)->renaming;

	if (*renaming == RENAMES_NOTHING || thread->status.stop.kind != STOP_SYSCALL ||
	    thread->call.phase != CALL_NONE || !thread_registers(thread))
		return;
	if (*renaming == MAY_OPEN_NAME &&
	    is_file_of_name(thread, (int)call_result(&thread->registers)))
		engine->execname = EXECNAME_UNKNOWN;
	*renaming = RENAMES_NOTHING;
	if (engine)
		tell_all(engine);
}
