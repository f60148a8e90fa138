/*
 * The kernel drops an ignored signal, unless the thread that it is addressed to is traced. Then it
 * is queued, and a sleeping thread is woken to take it. If another thread, on its way back from a
 * stop, takes the signal first, the sleeper's call fails with EINTR and no stop tells us of it.
 * Only stopping at every call rules that out, so we do that while such signals are coming.
 */
#include "tracer/task/ignored_signals.h"

#include "base/clock.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/thread.h"

#define WATCH_NS (UINT64_C(2) * NS_PER_SECOND)

bool ignored_signals_call_for_watch(const struct thread *thread)
{
	return thread->signals.last_ignored_ns &&
	       clock_now_ns(CLOCK_MONOTONIC) - thread->signals.last_ignored_ns < WATCH_NS;
}

/* A thread that sleeps may be in a call that began unseen, and a stop brings that into view. */
void ignored_signals_note(const struct process *process)
{
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);

	if (process->threads.count < 2)
		return;
	VECTOR_EACH(each, &process->threads) {
		struct thread *thread = *each;

		if (!ignored_signals_call_for_watch(thread) && !thread_is_exiting(thread) &&
		    !syscall_find_unrestartable(task_current_syscall(thread->tid)))
			continue;
		thread->signals.last_ignored_ns = now_ns;
		thread->call.watched = true;
		if (thread_is_running(thread) && !thread->entries_are_seen)
			thread_interrupt(thread);
	}
}
