/*
 * To stop a thread the kernel has to wake it. Most sleeping calls are then restarted unseen, but
 * epoll_wait and some others fail with EINTR. Tracing stops threads for reasons of its own: to
 * attach, to sample, and for each signal that the program ignores. We restart those calls.
 *
 * A restarted call counts its timeout from the beginning, so one that is interrupted often enough
 * would never end. We do not know when it first began, only that it was before the first
 * interruption. One timeout after that, we end it ourselves: never early, at most one timeout late.
 */
#include "tracer/control/restart.h"

#include <errno.h>

#include "base/text.h"
#include "tracer/control/filter.h"
#include "tracer/control/process.h"
#include "tracer/control/syscalls.h"
#include "tracer/control/thread.h"
#include "tracer/control/timeouts.h"
#include "tracer/core.h"
#include "tracer/procfs.h"
#include "tracer/space/image.h"
#include "tracer/space/space.h"

static void on_timeout(struct tracer *tracer UNUSED, struct alarm *alarm)
{
	struct thread *thread = CONTAINER_OF(alarm, struct thread, call.timeout);

	thread->call.timed_out = true;
	thread_interrupt(thread);
}

static uint64_t true_pc(struct thread *thread)
{
	return slots_true_pc(&thread->process->space->slots, thread_position(thread).pc);
}

/* Until the thread moves, the restart can be taken back. After that it is just about to call. */
static bool restart_is_pending(struct thread *thread)
{
	return thread->call.restart_pc && thread->call.restart_pc == true_pc(thread);
}

static void restart(struct thread *thread, uint64_t timeout_ns)
{
	struct call *call = &thread->call;

	syscall_restart(thread_edit_registers(thread), &call->request);
	call->restart_pc = true_pc(thread);
	call->watched = true;
	if (timeout_ns && !call->timeout.ring) {
		call->timeout.ring = on_timeout;
		call->timeout.due_ns = clock_now_ns(CLOCK_MONOTONIC) + timeout_ns;
		timers_add(&thread->tracer->timers, &call->timeout);
	}
}

/* A stop by job control makes these calls fail untraced too. We remember until the next call. */
static void leave_to_fail(struct thread *thread)
{
	bool by_job_control = thread->group_stopped || thread->call.ended_by_job_control;

	syscalls_end_call(thread, -EINTR);
	thread->call.ended_by_job_control = thread->call.watched = by_job_control;
}

static void on_failing_call(struct thread *thread)
{
	struct timeout timeout;

	if (thread->group_stopped || thread->call.ended_by_job_control ||
	    !timeout_of_call(thread, &thread->call.request, &timeout)) {
		leave_to_fail(thread);
	} else if (thread->call.timed_out) {
		syscall_conclude(thread_edit_registers(thread), false, timeout.result);
		syscalls_end_call(thread, timeout.result);
	} else {
		thread->call.phase = CALL_INTERRUPTED;
		restart(thread, timeout.length_ns);
	}
}

void restart_withdraw(struct thread *thread)
{
	if (restart_is_pending(thread) && thread_edit_registers(thread))
		syscall_conclude(&thread->registers, true, -EINTR);
	thread->call.restart_pc = 0;
}

void restart_interrupted_call(struct thread *thread)
{
	struct call *call = &thread->call;
	struct syscall_request request;

	if (!thread_registers(thread))
		return;
	if (restart_is_pending(thread)) {
		restart_withdraw(thread);
		on_failing_call(thread);
		return;
	}

	enum syscall_interruption interruption =
		syscall_interruption(&thread->registers, &thread->code, &request);
	if (interruption == SYSCALL_NOT_INTERRUPTED || call->ended_by_handler)
		return;

	/* A call that is yet to be made can look like one that is to be made again. */
	if (interruption == SYSCALL_WILL_RESTART && call->phase == CALL_NONE &&
	    (thread->entries_are_seen || filter_stops_at(thread, request.number)))
		return;
	if (interruption == SYSCALL_WILL_FAIL && call->phase == CALL_NONE &&
	    !aftermath_recall_call(thread, &request))
		return;
	if (call->phase == CALL_NONE)
		call->request = request;
	if (interruption == SYSCALL_WILL_FAIL)
		on_failing_call(thread);
	else
		call->phase = CALL_INTERRUPTED;
}

/*
 * A changed argument stays changed, though code may count on the kernel to keep those registers.
 * libc's wrappers do not: they return next.
 */
static bool is_called_from_libc(struct thread *thread)
{
	const struct module *module =
		space_module_at(thread->process->space, thread_position(thread).pc);

	return module && text_starts_with(module->image->name, "libc.so");
}

/* A signal for the whole process is the first thread's, unless that blocks it. */
static bool handler_is_due(const struct thread *thread)
{
	pid_t pid = thread->process->pid;
	struct task_status own, first;

	if (!procfs_status(thread->tid, &own) || !procfs_status(pid, &first))
		return false;
	if (thread->tid != pid && first.state != 'Z')
		own.shared_pending_signals &= first.blocked_signals;
	return (own.own_pending_signals | own.shared_pending_signals) & own.caught_signals &
	       ~own.blocked_signals;
}

void restart_before_detach(struct thread *thread)
{
	struct call *call = &thread->call;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	uint64_t left_ns = call->timeout.due_ns > now_ns ? call->timeout.due_ns - now_ns : 0;

	if (!restart_is_pending(thread))
		return;

	/* A kernel that has forgotten the call would run the handler, and then let it sleep on. */
	if (arch.forgets_syscalls && handler_is_due(thread)) {
		restart_withdraw(thread);
	} else if (call->timeout.ring && is_called_from_libc(thread) &&
		   timeout_shorten(thread, &call->request, left_ns)) {
		restart_withdraw(thread);
		syscall_restart(thread_edit_registers(thread), &call->request);
	}
}
