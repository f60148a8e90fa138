/*
 * The kernel leaves a sleeping call whenever its thread has to stop, and enters it again
 * afterwards. The program sees one call, so probes do too: an exit with one of the codes for
 * "interrupted" counts only once it is clear that the program will get to see it.
 */
#include "tracer/task/syscall/call.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/notice.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/registers.h"
#include "tracer/task/debugger.h"
#include "tracer/task/filter.h"
#include "tracer/task/ignored_signals.h"
#include "tracer/task/inferior.h"
#include "tracer/task/journal.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/privilege.h"
#include "tracer/task/process.h"
#include "tracer/task/signals.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/syscall/short_io.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"

/* From ERESTARTSYS to ERESTART_RESTARTBLOCK, which only the kernel and tracers ever see. */
enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };

static void observe(struct thread *thread, enum occurrence_kind kind, int64_t result)
{
	tasks_announce((struct occurrence){ .kind = kind,
					    .thread = thread,
					    .syscall = &thread->call.request,
					    .result = result });
}

bool syscalls_result_means_interrupted(int64_t result)
{
	return result == -EINTR || (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE);
}

uint64_t syscalls_own_instruction(struct thread *thread)
{
	uint64_t address = thread_position(thread).pc - arch.syscall_size;
	uint8_t code[sizeof arch.syscall];

	return thread->memory.read(thread, address, code, arch.syscall_size) &&
			       memcmp(code, arch.syscall, arch.syscall_size) == 0
		       ? address
		       : 0;
}

int64_t syscalls_make_inferior(struct thread *thread, const struct syscall_request *request)
{
	uint64_t own = syscalls_own_instruction(thread);
	int64_t result;
	bool is_made = own ? inferior_syscall_at(thread, own, request, &result)
			   : inferior_syscall(thread, request, &result);

	return is_made ? result : -EPERM;
}

void syscalls_adopt_call(struct thread *thread, const struct syscall_request *request)
{
	if (thread->call.phase != CALL_NONE)
		return;
	thread->call.request = *request;
	timeout_forget(thread);
}

void syscalls_adopt_running_call(struct thread *thread, const struct syscall_request *request,
				 uint64_t began_ns)
{
	timeout_forget(thread);
	thread->call = (struct syscall_state){ CALL_RUNNING, *request, .watched = true,
					       .timeout.began_ns = began_ns };
}

void syscalls_end_call(struct thread *thread, int64_t result)
{
	if (short_io_is_pending(thread))
		result = thread->call.short_io.done;
	if (thread->call.phase != CALL_NONE) {
		if (!thread->call.is_overridden)
			sigtrap_at_syscall_exit(thread, &thread->call.request, result);
		observe(thread, OCCURRENCE_SYSCALL_EXIT, result);
	}
	timeout_forget(thread);
	thread->resume.wants_interrupt_stop |=
		thread->call.stops_at_end && !thread_is_at_interrupt_stop(thread);
	thread->call = (struct syscall_state){ .watched = ignored_signals_call_for_watch(thread) };
}

void syscalls_override(struct thread *thread, int64_t result)
{
	if (!thread_edit_registers(thread))
		return;
	syscall_skip(thread->tid, &thread->registers, result);
	thread_flush_registers(thread);
	thread->call.is_overridden = thread->call.watched = true;
	thread->call.given_result = result;
}

/*
 * A container's filter sees the skipped call too, and may have put its own error there. An EINTR
 * that was asked for must not be taken for the work of a stop, any more than a handler's is.
 */
static void end_overridden_call(struct thread *thread)
{
	int64_t result = thread->call.given_result;

	if (thread_edit_registers(thread))
		syscall_conclude(&thread->registers, false, result);
	syscalls_end_call(thread, result);
	thread->call.ended_by_handler = thread->call.watched = true;
}

/* A filter stop has its number and arguments in the same place. */
static void on_entry(struct thread *thread, const struct __ptrace_syscall_info *info)
{
	struct syscall_state *call = &thread->call;
	bool is_restart = call->phase == CALL_INTERRUPTED;

	call->phase = CALL_RUNNING;
	call->is_next = false;
	call->restart_pc = 0;
	call->ended_by_job_control = false;
	recovery_at_syscall_entry(thread);
	if (is_restart) {
		/* It may have been on its way here when the time ran out. */
		thread->resume.wants_interrupt_stop |= call->timeout.state == TIMEOUT_EXPIRED;
		return;
	}

	call->request.number = (long)info->entry.nr;
	memcpy(call->request.arguments, info->entry.args, sizeof call->request.arguments);
	if (info->arch != arch.audit_arch) {
		notice(thread->tasks->notices,
		       "pid %d makes 32-bit system calls, which fire no probes",
		       thread->process->pid);
		call->request.number = -1;
	}
	sigtrap_at_syscall_entry(thread, &call->request);
	observe(thread, OCCURRENCE_SYSCALL_ENTRY, 0);
	if (call->is_overridden)
		return;
	privilege_at_syscall_entry(thread, &call->request);
	if (debugger_before_syscall(thread, &call->request))
		status_on_hold(&thread->status);
	timeout_forget(thread);
	call->timeout.began_ns = clock_now_ns(CLOCK_MONOTONIC);
}

void syscalls_on_exit(struct thread *thread, int64_t result)
{
	if (thread->call.phase != CALL_RUNNING)
		return;
	if (thread->call.is_overridden) {
		end_overridden_call(thread);
	} else if (thread->call.request.number == SYS_rt_sigreturn) {
		/* What looks like its result is a register of the code that was interrupted. */
		syscalls_end_call(thread, 0);
		signals_after_return(thread);
	} else if (syscalls_result_means_interrupted(result) ||
		   short_io_is_cut_short(thread, result)) {
		thread->call.phase = CALL_INTERRUPTED;
		thread->call.interruption = result;
		thread->resume.wants_interrupt_stop = true;
	} else {
		syscalls_end_call(thread, result);
	}
}

bool syscalls_read_stop(const struct thread *thread, struct __ptrace_syscall_info *out)
{
	JOURNAL_REQUEST(thread, "PTRACE_GET_SYSCALL_INFO", "which call, and which end of it?");
	return ptrace_get_syscall_info(thread->tid, out);
}

void syscalls_on_stop(struct thread *thread, const struct __ptrace_syscall_info *info)
{
	if (info->op == PTRACE_SYSCALL_INFO_ENTRY ||
	    (info->op == PTRACE_SYSCALL_INFO_SECCOMP && filter_on_stop(thread, info)))
		on_entry(thread, info);
	else if (info->op == PTRACE_SYSCALL_INFO_EXIT)
		syscalls_on_exit(thread, info->exit.rval);
}
