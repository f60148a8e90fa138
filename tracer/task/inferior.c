/*
 * Nothing is written into the target's code for this. A borrowed thread is pointed at a system
 * call instruction that is there already, and is caught again by the stop at that call.
 *
 * The loan ends at an interrupt stop, because the kernel decides only there whether to restart a
 * call that the thread was in. Given its registers back at any other stop, the thread would see one
 * of the kernel's private error numbers.
 */
#include "tracer/task/inferior.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer/engine/jump/jump.h"
#include "tracer/engine/trap/displace.h"
#include "tracer/engine/trap/trap.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/procfs.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/signals.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm_access.h"
#include "tracer/task/wait.h"

enum { LARGEST_RED_ZONE = 128, LARGEST_EXTENDED_STATE = 16384 };

struct inferior_call {
	struct thread *thread;
	struct registers registers;
	uint64_t signal_mask;
	bool was_held;
};

bool inferior_syscall_is_safe(const struct thread *thread)
{
	const struct filtering *filtering = &thread->process->filtering;
	struct task_status ours, theirs;

	return !thread->process->space->sandbox.dispatches_syscalls &&
	       procfs_status(getpid(), &ours) && procfs_status(thread->tid, &theirs) &&
	       (filtering->is_on ? !filtering->has_rival
				 : theirs.seccomp_mode == ours.seccomp_mode) &&
	       theirs.seccomp_filters <= ours.seccomp_filters + filtering->is_on;
}

uint64_t inferior_scratch_address(struct thread *thread, size_t size)
{
	return align_down(thread_position(thread).sp - LARGEST_RED_ZONE - size, 16);
}

static bool is_syscall_instruction(const struct space *space, uint64_t address)
{
	uint8_t bytes[sizeof arch.syscall];

	return address % arch.instruction_alignment == 0 &&
	       space_read(space, address, bytes, arch.syscall_size) &&
	       memcmp(bytes, arch.syscall, arch.syscall_size) == 0;
}

static uint64_t find_syscall_in(const struct space *space, const struct module *module)
{
	size_t count;
	const struct syscall_site *sites = survey_syscalls(module->image->survey, &count);

	for (size_t i = 0; i < count; i++)
		if (is_syscall_instruction(space, module->bias + sites[i].address))
			return module->bias + sites[i].address;
	return 0;
}

/* The one used last time may have been unmapped since, or have got a trap. */
static uint64_t find_syscall_instruction(struct space *space)
{
	if (space->syscall_address && !is_syscall_instruction(space, space->syscall_address))
		space->syscall_address = 0;
	for (size_t i = space->modules.count; i-- > 0 && !space->syscall_address;)
		space->syscall_address = find_syscall_in(space, space->modules.items[i]);
	return space->syscall_address;
}

/*
 * Runs the thread to its next stop, and takes the report. SIGSTOP cannot be made to wait, so it
 * is let through; the thread joins the stop when it is next resumed in the usual way.
 *
 * A thread that sleeps although it is in no system call waits for a page, or is frozen. It is
 * woken, and so ends at an interrupt stop, unless it got done just as it was interrupted.
 */
static bool advance(struct thread *thread, int request, bool is_in_syscall)
{
	for (;;) {
		thread_continue(thread, request);

		bool has_stalled = !is_in_syscall && reports_await_or_sleep(thread) &&
				   ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0) == 0;
		if (!reports_await(thread) || report_kind(thread) == STOP_EXEC)
			return false;
		report_take(thread);
		if (has_stalled && thread->at_interrupt_stop &&
		    (request != PTRACE_SINGLESTEP || !trap_signal_is_queued(thread)))
			return true;
		if (report_kind(thread) == STOP_INTERRUPT)
			thread->wants_interrupt_stop |= thread->group_stopped;
		else if (report_kind(thread) == STOP_SIGNAL && WSTOPSIG(thread->report) == SIGSTOP)
			thread->signal_to_pass = SIGSTOP;
		else if (report_kind(thread) != STOP_SECCOMP)
			return true;
	}
}

static bool inferior_call_begin(struct inferior_call *call, struct thread *thread,
				uint64_t signals_to_block)
{
	*call = (struct inferior_call){ .thread = thread, .was_held = thread->parked };
	if (!thread_is_stopped(thread) || !thread_registers(thread) ||
	    !thread_get_signal_mask(thread, &call->signal_mask))
		return false;
	call->registers = thread->registers;
	thread_set_signal_mask(thread, call->signal_mask | signals_to_block);
	return true;
}

static bool inferior_call_end(const struct inferior_call *call)
{
	struct thread *thread = call->thread;

	do {
		if (!thread_is_stopped(thread))
			return false;
		ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
		thread_continue(thread, PTRACE_CONT);
		if (!reports_await(thread) || report_kind(thread) == STOP_EXEC)
			return false;
		report_take(thread);
	} while (!thread->at_interrupt_stop);

	if (!thread_edit_registers(thread))
		return false;
	thread->registers = call->registers;
	thread->parked = call->was_held;
	thread_set_signal_mask(thread, call->signal_mask);
	return true;
}

static bool advance_to_syscall_stop(struct thread *thread, bool is_in_syscall)
{
	return advance(thread, PTRACE_SYSCALL, is_in_syscall) &&
	       report_kind(thread) == STOP_SYSCALL;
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
	uint64_t address = find_syscall_instruction(thread->process->space);

	return address && inferior_syscall_at(thread, address, request, result);
}

bool inferior_finds_frozen(struct thread *thread)
{
	int64_t result;

	return inferior_syscall_is_safe(thread) &&
	       find_syscall_instruction(thread->process->space) &&
	       !inferior_syscall(thread, &(struct syscall_request){ .number = SYS_getpid },
				 &result) &&
	       thread_is_stopped(thread) && thread_registers(thread);
}

/* The kernel requeues a signal that its tracer passes on if the thread has come to block it. */
bool inferior_put_back_signal(struct thread *thread, int signal)
{
	struct inferior_call call;

	thread->signal_to_pass = signal;
	return inferior_call_begin(&call, thread, UINT64_MAX) && inferior_call_end(&call);
}

/* Deals with a signal during a borrowed call. False if it is a fault. */
static bool pass_signal_stop(struct thread *thread)
{
	siginfo_t info;
	uint64_t mask;

	if (!thread_get_signal_info(thread, &info) || !thread_get_signal_mask(thread, &mask))
		return false;
	if (!signal_is_fault(&info)) {
		thread_set_signal_mask(thread, mask | signal_bit(info.si_signo));
		thread->signal_to_pass = info.si_signo;
		return true;
	}

	struct site *site = info.si_signo == SIGTRAP ? trap_behind(thread) : NULL;
	if (!site)
		return false;
	thread_set_pc(thread, site->address);
	displace(thread, site);
	return thread_is_stopped(thread);
}

/* PTRACE_SYSEMU stops at a system call and then skips it, unseen by any seccomp filter. */
static uint64_t run_call(struct thread *thread, uint64_t return_address)
{
	while (advance(thread, PTRACE_SYSEMU, false) && !thread->at_interrupt_stop) {
		if (report_kind(thread) == STOP_SYSCALL)
			return thread_position(thread).pc == return_address + arch.syscall_size
				       ? call_result_at_syscall_entry(&thread->registers)
				       : 0;
		if (!pass_signal_stop(thread))
			break;
	}
	return 0;
}

uint64_t inferior_resolver_call(struct thread *thread, uint64_t resolver)
{
	uint64_t return_address = find_syscall_instruction(thread->process->space);
	AUTO_FREE void *state = xmalloc(LARGEST_EXTENDED_STATE);
	struct iovec vector_state = { state, LARGEST_EXTENDED_STATE };
	uint64_t result = 0;
	struct inferior_call call;

	if (!return_address ||
	    ptrace(PTRACE_GETREGSET, thread->tid, (long)registers_extended_set(), &vector_state) <
		    0 ||
	    !inferior_call_begin(&call, thread, ~signal_fault_bits()))
		return 0;
	jump_mute(thread, true);
	if (call_prepare_resolver(thread_edit_registers(thread), &thread->memory, resolver,
				  return_address))
		result = run_call(thread, return_address);
	jump_mute(thread, false);
	if (inferior_call_end(&call))
		ptrace(PTRACE_SETREGSET, thread->tid, (long)registers_extended_set(),
		       &vector_state);
	return result;
}

static bool is_end_of_step(struct thread *thread)
{
	siginfo_t info;

	return report_kind(thread) == STOP_SIGNAL && thread_get_signal_info(thread, &info) &&
	       info.si_signo == SIGTRAP && info.si_code == TRAP_TRACE;
}

bool inferior_step(struct thread *thread, bool into_syscall)
{
	struct inferior_call call;

	if (!inferior_call_begin(&call, thread, ~signal_fault_bits()) ||
	    !advance(thread, into_syscall ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, false))
		return false;
	thread_set_signal_mask(thread, call.signal_mask);
	if (is_end_of_step(thread) && !registers_ask_for_steps(&call.registers))
		return true;
	report_queue(thread);
	return false;
}

void inferior_step_until_asleep(struct thread *thread)
{
	if (thread->wants_interrupt_stop || thread->process->course != COURSE_RUNNING)
		return;
	report_take(thread);
	thread->is_stepping = true;
	thread_continue(thread, PTRACE_SINGLESTEP);
	reports_await_or_sleep(thread);
}

bool inferior_ends_step(struct thread *thread)
{
	if (!thread->is_stepping || report_kind(thread) == STOP_DEATH)
		return false;
	thread->is_stepping =
		report_kind(thread) == STOP_INTERRUPT && trap_signal_is_queued(thread);
	if (!is_end_of_step(thread))
		return false;
	thread->fired_at = (struct thread_position){ 0 };
	sigtrap_repair_mask(thread);
	return true;
}
