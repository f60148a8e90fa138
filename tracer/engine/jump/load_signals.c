/*
 * The agent's copyin() is a plain load, which can raise SIGSEGV or SIGBUS. A fault whose signal is
 * blocked or ignored makes the kernel unblock it and reset its action. So this file follows the
 * program's masks and actions, and while a load is not safe the agent reads by a system call.
 */
#include <sys/syscall.h>

#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"
#include "tracer/probe/hit.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"

uint64_t load_signals(void)
{
	return signal_bit(SIGSEGV) | signal_bit(SIGBUS);
}

void jump_note_signal_mask(struct thread *thread, uint64_t mask)
{
	if (engine_thread(thread)->buffer) {
		engine_thread(thread)->buffer->signal_mask = mask;
		thread_buffer_refresh(engine_thread(thread)->buffer);
	}
}

static bool may_change_mask(struct thread *thread, const struct syscall_request *request)
{
	uint64_t set;

	return request->number == SYS_rt_sigprocmask && request->arguments[1] &&
	       thread->memory.read(thread, request->arguments[1], &set, sizeof set) &&
	       (set | engine_thread(thread)->buffer->signal_mask) & load_signals();
}

static bool begins_ignoring(struct thread *thread, const struct syscall_request *request)
{
	int signal = (int)request->arguments[0];
	struct signal_action action;

	return request->number == SYS_rt_sigaction && (signal == SIGSEGV || signal == SIGBUS) &&
	       thread->memory.read(thread, request->arguments[1], &action, sizeof action) &&
	       action.handler == HANDLER_IGNORE;
}

bool load_signals_before_syscall(struct hit *hit, const struct syscall_request *request)
{
	struct thread *thread = hit->thread;
	struct jump_engine *engine = jump_engine_need(thread_space(thread));

	if (!engine->ignores_faults && begins_ignoring(thread, request)) {
		/* Stopping the world lets every load end, and tells the thread buffers. */
		engine->ignores_faults = true;
		if (jump_is_installed(engine))
			jump_stop_the_world(engine);
		hit->stay |= jump_is_installed(engine);
	}
	return engine_thread(thread)->buffer && may_change_mask(thread, request);
}
