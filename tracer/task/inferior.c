/*
 * Nothing is written into the target's code for an inferior call. The thread is pointed at a system
 * call instruction that is there already, and is caught again by the stop at that call.
 *
 * The call ends at an interrupt stop, because the kernel decides only there whether to restart a
 * system call that the thread was in before. Given its registers back at any other stop, the thread
 * would see one of the kernel's private error numbers.
 */
#include "tracer/task/inferior.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/task/process.h"
#include "tracer/task/signals.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/stop.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"
#include "tracer/task/wait.h"

enum { LARGEST_RED_ZONE = 128 };

bool inferior_syscall_is_safe(const struct thread *thread)
{
	const struct filtering *filtering = &thread->process->filtering;
	struct task_status ours, theirs;

	return !thread->process->vm->sandbox.dispatches_syscalls &&
	       procfs_status(getpid(), &ours) && procfs_status(thread->tid, &theirs) &&
	       (filtering->is_on ? !filtering->has_own_filter
				 : theirs.seccomp_mode == ours.seccomp_mode) &&
	       theirs.seccomp_filters <= ours.seccomp_filters + filtering->is_on;
}

uint64_t inferior_scratch_address(struct thread *thread, size_t size)
{
	return align_down(thread_position(thread).sp - LARGEST_RED_ZONE - size, 16);
}

uint64_t inferior_syscall_instruction(const struct thread *thread)
{
	struct vm *vm = thread->process->vm;

	return vm->operations->find_syscall_instruction(vm);
}

/*
 * Runs the thread to its next stop, which is the caller's to handle. SIGSTOP cannot be blocked, so
 * it is let through, and the thread joins the group stop when it is next resumed in the usual way.
 *
 * A thread that sleeps although it is in no system call waits for a page, or is frozen. It is
 * woken, and so ends at an interrupt stop, unless it got done just as it was interrupted.
 */
bool inferior_advance(struct thread *thread, int request, bool is_in_syscall)
{
	for (;;) {
		thread_continue(thread, request);

		bool has_stalled = !is_in_syscall && wait_for_stop_or_sleep(thread) &&
				   ptrace_interrupt(thread->tid);
		if (!wait_for_stop(thread) || thread->status.stop.kind == STOP_EXEC)
			return false;
		status_on_turn(&thread->status);
		if (has_stalled && thread_is_at_interrupt_stop(thread) &&
		    (request != PTRACE_SINGLESTEP ||
		     !ptrace_signal_is_queued(thread->tid, SIGTRAP)))
			return true;
		if (thread->status.stop.kind == STOP_INTERRUPT)
			thread->resume.wants_interrupt_stop |= thread->status.is_group_stopped;
		else if (thread->status.stop.kind == STOP_SIGNAL &&
			 thread->status.stop.signal == SIGSTOP)
			thread->resume.signal = SIGSTOP;
		else if (thread->status.stop.kind != STOP_SECCOMP)
			return true;
	}
}

bool inferior_call_begin(struct inferior_call *call, struct thread *thread,
			 uint64_t signals_to_block)
{
	*call = (struct inferior_call){ .thread = thread, .was_held = thread_is_held(thread) };
	if (!thread_is_stopped(thread) || !thread_registers(thread) ||
	    !thread_get_signal_mask(thread, &call->signal_mask))
		return false;
	call->registers = thread->registers;
	thread_set_signal_mask(thread, call->signal_mask | signals_to_block);
	return true;
}

bool inferior_call_end(const struct inferior_call *call)
{
	struct thread *thread = call->thread;

	do {
		if (!thread_is_stopped(thread))
			return false;
		ptrace_interrupt(thread->tid);
		thread_continue(thread, PTRACE_CONT);
		if (!wait_for_stop(thread) || thread->status.stop.kind == STOP_EXEC)
			return false;
		status_on_turn(&thread->status);
	} while (!thread_is_at_interrupt_stop(thread));

	if (!thread_edit_registers(thread))
		return false;
	thread->registers = call->registers;
	if (call->was_held)
		status_on_hold(&thread->status);
	thread_set_signal_mask(thread, call->signal_mask);
	return true;
}

static bool advance_to_syscall_stop(struct thread *thread, bool is_in_syscall)
{
	return inferior_advance(thread, PTRACE_SYSCALL, is_in_syscall) &&
	       thread->status.stop.kind == STOP_SYSCALL;
}

bool inferior_syscall_at(struct thread *thread, uint64_t address,
			 const struct syscall_request *request, int64_t *result)
{
	struct inferior_call call;

	if (!inferior_syscall_is_safe(thread) || !inferior_call_begin(&call, thread, UINT64_MAX))
		return false;
	syscall_prepare(thread_edit_registers(thread), address, request);

	bool entered = advance_to_syscall_stop(thread, false);
	bool made = entered && advance_to_syscall_stop(thread, true) && thread_registers(thread);
	if (made)
		*result = (int64_t)call_result(&thread->registers);
	return inferior_call_end(&call) && made;
}

bool inferior_syscall(struct thread *thread, const struct syscall_request *request, int64_t *result)
{
	uint64_t address = inferior_syscall_instruction(thread);

	return address && inferior_syscall_at(thread, address, request, result);
}

bool inferior_finds_frozen(struct thread *thread)
{
	int64_t result;

	return inferior_syscall_is_safe(thread) && inferior_syscall_instruction(thread) &&
	       !inferior_syscall(thread, &(struct syscall_request){ .number = SYS_getpid },
				 &result) &&
	       thread_is_stopped(thread) && thread_registers(thread);
}

/* The kernel requeues a signal that its tracer passes on if the thread has come to block it. */
bool inferior_put_back_signal(struct thread *thread, int signal)
{
	struct inferior_call call;

	thread->resume.signal = signal;
	return inferior_call_begin(&call, thread, UINT64_MAX) && inferior_call_end(&call);
}

static bool is_end_of_step(struct thread *thread)
{
	siginfo_t info;

	return thread->status.stop.kind == STOP_SIGNAL && thread_get_signal_info(thread, &info) &&
	       info.si_signo == SIGTRAP && info.si_code == TRAP_TRACE;
}

bool inferior_step(struct thread *thread, bool into_syscall)
{
	struct inferior_call call;

	if (!inferior_call_begin(&call, thread, ~signal_fault_bits()) ||
	    !inferior_advance(thread, into_syscall ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, false))
		return false;
	thread_set_signal_mask(thread, call.signal_mask);
	if (is_end_of_step(thread) && !registers_ask_for_steps(&call.registers))
		return true;
	wait_enqueue(thread);
	return false;
}

void inferior_step_until_asleep(struct thread *thread)
{
	if (thread->resume.wants_interrupt_stop || thread->process->state != PROCESS_RUNNING)
		return;
	status_on_turn(&thread->status);
	thread->is_stepping = true;
	thread_continue(thread, PTRACE_SINGLESTEP);
	wait_for_stop_or_sleep(thread);
}

bool inferior_ends_step(struct thread *thread)
{
	if (!thread->is_stepping || thread->status.stop.kind == STOP_DEATH)
		return false;
	thread->is_stepping = thread->status.stop.kind == STOP_INTERRUPT &&
			      ptrace_signal_is_queued(thread->tid, SIGTRAP);
	if (!is_end_of_step(thread))
		return false;
	thread->fired_at = (struct thread_position){ 0 };
	sigtrap_repair_mask(thread);
	return true;
}
