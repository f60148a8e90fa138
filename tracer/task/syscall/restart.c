/*
 * To stop a thread the kernel has to wake it. Most sleeping calls are then restarted unseen, but
 * epoll_wait and some others fail with EINTR. Tracing stops threads for reasons of its own: to
 * attach, to sample, and for each signal that the program ignores. We restart those calls.
 */
#include "tracer/task/syscall/restart.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/notice.h"
#include "base/text.h"
#include "tracer/os/procfs.h"
#include "tracer/task/filter.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/syscall/continuation.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/syscall/short_io.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

static uint64_t true_pc(struct thread *thread)
{
	return slots_true_pc(&thread->process->vm->slots, thread_position(thread).pc);
}

/* Until the thread moves, the restart can be taken back. After that it is just about to call. */
static bool restart_is_pending(struct thread *thread)
{
	return thread->call.restart_pc && thread->call.restart_pc == true_pc(thread);
}

static void expect_restart(struct thread *thread)
{
	thread->call.phase = CALL_INTERRUPTED;
	thread->call.restart_pc = true_pc(thread);
	thread->call.watched = true;
}

/* A stop by job control makes these calls fail untraced too. We remember until the next call. */
static void leave_to_fail(struct thread *thread)
{
	bool by_job_control = thread->status.is_group_stopped || thread->call.ended_by_job_control;

	syscalls_end_call(thread, -EINTR);
	thread->call.ended_by_job_control = thread->call.watched = by_job_control;
}

static void on_failing_call(struct thread *thread)
{
	struct syscall_state *call = &thread->call;
	long number = call->request.number;

	if (syscall_class_of(number) == SYSCALL_UNCLASSIFIED && number >= 0)
		notice(thread->tasks->notices,
		       "system call %ld failed with EINTR, perhaps because it is traced: "
		       "udtrace does not know whether it can be run again",
		       number);
	if (thread->status.is_group_stopped || call->ended_by_job_control ||
	    timeout_fragility(number) == ALWAYS_RESTARTED) {
		leave_to_fail(thread);
		return;
	}
	timeout_watch(thread);
	if (!thread_edit_registers(thread))
		return;
	if (call->timeout.state == TIMEOUT_EXPIRED) {
		int64_t result = -syscall_find_unrestartable(number)->timeout.error;

		syscall_conclude(&thread->registers, false, result);
		syscalls_end_call(thread, result);
	} else {
		syscall_restart(&thread->registers, &call->request);
		expect_restart(thread);
	}
}

/* The kernel would restart it too, but with the whole of its timeout. */
static bool restart_would_be_late(const struct thread *thread)
{
	const struct unrestartable_call *call =
		syscall_find_unrestartable(thread->call.request.number);

	return call && call->timeout.form == TIMEOUT_TIMESPEC_RENEWED &&
	       !thread->status.is_group_stopped && !thread->call.ended_by_job_control;
}

void restart_withdraw(struct thread *thread)
{
	if (restart_is_pending(thread) && thread_edit_registers(thread))
		syscall_conclude(&thread->registers, true, -EINTR);
	thread->call.restart_pc = 0;
}

void restart_interrupted_call(struct thread *thread)
{
	struct syscall_state *call = &thread->call;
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
	    !recovery_recall_call(thread, &request))
		return;
	if (short_io_is_pending(thread))
		return;
	syscalls_adopt_call(thread, &request);
	if (interruption == SYSCALL_WILL_FAIL) {
		on_failing_call(thread);
	} else if (restart_would_be_late(thread)) {
		syscall_conclude(thread_edit_registers(thread), true, -EINTR);
		on_failing_call(thread);
	} else {
		call->phase = CALL_INTERRUPTED;
	}
}

/* Each stop would start the call's time, or its work, from the beginning. */
static bool ends_only_if_left_alone(const struct syscall_state *call)
{
	return call->timeout.state == TIMEOUT_HIDDEN ||
	       (call->timeout.state == TIMEOUT_ABSENT && call->request.number == SYS_fallocate);
}

void restart_ask_for_stop(struct thread *thread)
{
	if (ends_only_if_left_alone(&thread->call))
		thread->call.stops_at_end = true;
	else
		thread_interrupt(thread);
}

/*
 * A changed argument stays changed, though code may count on the kernel to keep those registers.
 * libc's wrappers do not: they return next.
 */
static bool is_called_from_libc(struct thread *thread)
{
	const struct vm *vm = thread->process->vm;

	return vm->operations->is_in_libc(vm, thread_position(thread).pc);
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
	struct syscall_state *call = &thread->call;

	if (short_io_is_pending(thread) && !handler_is_due(thread))
		short_io_before_detach(thread);
	else
		continuation_remove(thread);
	if (!restart_is_pending(thread))
		return;

	/* A kernel that has forgotten the call would run the handler, and then let it sleep on. */
	if (arch.forgets_syscalls && handler_is_due(thread)) {
		restart_withdraw(thread);
	} else if (call->timeout.state >= TIMEOUT_RUNNING && is_called_from_libc(thread) &&
		   timeout_shorten(thread, &call->request)) {
		restart_withdraw(thread);
		syscall_restart(thread_edit_registers(thread), &call->request);
	}
}
