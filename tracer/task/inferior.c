/*
 * The thread is pointed at a system call instruction, and is caught again by the stop at that call.
 * If the tracer is killed meanwhile the thread runs on, so what follows the instruction matters:
 *
 *	a guarded process   the way into the rescue, which takes the thread back to its checkpoint
 *	a command           nothing, since that dies too; any instruction of its own will do
 *	any other           a return path, written for this call into the padding after some code
 *
 * The call ends at an interrupt stop, because the kernel decides only there whether to restart a
 * system call that the thread was in before. Given its registers back at any other stop, the thread
 * would see one of the kernel's private error numbers.
 */
#include "tracer/task/inferior.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/registers.h"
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

	if (thread->process->vm->sandbox.dispatches_syscalls ||
	    !procfs_status(thread->tid, &theirs))
		return false;
	return theirs.seccomp_mode == SECCOMP_MODE_DISABLED ||
	       (procfs_status(getpid(), &ours) &&
		(filtering->is_on ? !filtering->has_own_filter
				  : theirs.seccomp_mode == ours.seccomp_mode) &&
		theirs.seccomp_filters <= ours.seccomp_filters + filtering->is_on);
}

uint64_t inferior_scratch_address(struct thread *thread, size_t size)
{
	return align_down(thread_position(thread).sp - LARGEST_RED_ZONE - size, 16);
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

static bool write_return_path(struct inferior_call *call, uint64_t own_mask)
{
	struct thread *thread = call->thread;
	const struct vm *vm = thread->process->vm;
	struct registers resumed = call->registers;
	AUTO_BUFFER struct buffer code = { 0 };

	registers_leave_kernel(&resumed);

	uint64_t address = vm->operations->find_padding(vm, registers_pc(&resumed));
	if (!address || !vm_read(vm, address, call->padding, return_path.size))
		return false;
	return_path_generate(&code, address, &resumed, own_mask,
			     call->is_function ? vm->rescue.header.tables : 0);
	if (!vm_write(vm, address, code.bytes, code.length))
		return false;
	call->path_address = call->return_address = address;
	call->syscall_address = address + return_path.syscall_offset;
	registers_set_pc(&resumed, call->syscall_address + arch.syscall_size);
	*thread_edit_registers(thread) = resumed;
	return true;
}

/* Leaves the pc where the way back begins, if there is one. */
static void prepare_way_back(struct inferior_call *call, uint64_t known_instruction)
{
	struct thread *thread = call->thread;
	struct vm *vm = thread->process->vm;
	uint64_t own_mask = 0;

	sigtrap_own_mask(thread, &own_mask);
	if (thread->process->is_guarded) {
		struct registers away = thread_prepare_checkpoint(thread, own_mask);

		*thread_edit_registers(thread) = away;
		call->has_checkpoint = true;
		call->return_address = vm->rescue.header.function_return;
		call->syscall_address = vm->rescue.header.syscall;
	} else if (process_dies_with_tracer(thread->process) ||
		   !write_return_path(call, own_mask)) {
		call->return_address = call->syscall_address =
			known_instruction ?: vm->operations->find_syscall_instruction(vm);
	}
}

static bool fetch_vectors(struct inferior_call *call, unsigned set)
{
	call->vectors = (struct iovec){ call->vector_state, sizeof call->vector_state };
	return ptrace_get_register_set(call->thread->tid, set, &call->vectors);
}

/* A function may change any vector register, and a system call clears a part of SVE's. */
static bool save_vectors(struct inferior_call *call)
{
	const struct vm *vm = call->thread->process->vm;

	if (call->is_function && fetch_vectors(call, return_path.vector_set))
		rescue_write(vm, offsetof(struct rescue_tables, vector_state), call->vector_state,
			     call->vectors.iov_len);
	call->vectors.iov_len = 0;
	return (!call->is_function && registers_outlast_syscalls()) ||
	       fetch_vectors(call, registers_extended_set());
}

/* `known_instruction` may be 0. */
static bool begin_call(struct inferior_call *call, struct thread *thread,
		       uint64_t known_instruction, bool is_function)
{
	*call = (struct inferior_call){ .thread = thread,
					.was_held = thread_is_held(thread),
					.is_function = is_function };
	if (!thread_is_stopped(thread) || !thread_registers(thread) ||
	    !thread_get_signal_mask(thread, &call->signal_mask) || !save_vectors(call))
		return false;
	call->registers = thread->registers;
	prepare_way_back(call, known_instruction);
	return call->syscall_address != 0;
}

/* Stores the registers that the caller has changed since it began, all at once. */
static void commit_call(const struct inferior_call *call, uint64_t signals_to_block)
{
	thread_flush_registers(call->thread);
	thread_set_signal_mask(call->thread, call->signal_mask | signals_to_block);
}

bool inferior_function_begin(struct inferior_call *call, struct thread *thread)
{
	if (!begin_call(call, thread, 0, true))
		return false;
	commit_call(call, ~signal_fault_bits());
	watchpoints_keep_only(thread, 0);
	thread->noted.note.is_in_function = true;
	note_write(thread);
	return true;
}

static bool come_to_interrupt_stop(struct thread *thread)
{
	do {
		if (!thread_is_stopped(thread))
			return false;
		ptrace_interrupt(thread->tid);
		thread_continue(thread, PTRACE_CONT);
		if (!wait_for_stop(thread) || thread->status.stop.kind == STOP_EXEC)
			return false;
		status_on_turn(&thread->status);
	} while (!thread_is_at_interrupt_stop(thread));
	return true;
}

bool inferior_call_end(struct inferior_call *call)
{
	struct thread *thread = call->thread;
	bool is_alive = come_to_interrupt_stop(thread) && thread_edit_registers(thread);

	if (is_alive && call->vectors.iov_len)
		ptrace_set_register_set(thread->tid, registers_extended_set(), &call->vectors);
	if (is_alive) {
		thread->registers = call->registers;
		if (call->was_held)
			status_on_hold(&thread->status);
	}
	if (is_alive && call->is_function) {
		vm_flush_registers(thread->process->vm);
		thread->noted.note.is_in_function = false;
		note_write(thread);
	}
	if (is_alive)
		thread_set_signal_mask(thread, call->signal_mask);
	if (call->has_checkpoint)
		thread_clear_checkpoint(thread);
	if (call->path_address) {
		thread_flush_registers(thread);
		vm_write_back(thread->process->vm, call->path_address, call->padding,
			      return_path.size);
	}
	return is_alive;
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

	if (!inferior_syscall_is_safe(thread) || !begin_call(&call, thread, address, false))
		return false;
	syscall_prepare(thread_edit_registers(thread), call.syscall_address, request);
	commit_call(&call, UINT64_MAX);

	bool entered = advance_to_syscall_stop(thread, false);
	bool made = entered && advance_to_syscall_stop(thread, true) && thread_registers(thread);
	if (made)
		*result = (int64_t)call_result(&thread->registers);
	return inferior_call_end(&call) && made;
}

bool inferior_syscall(struct thread *thread, const struct syscall_request *request, int64_t *result)
{
	return inferior_syscall_at(thread, 0, request, result);
}

static bool call_sigaction(struct thread *thread, int signal, uint64_t next, uint64_t former)
{
	struct syscall_request request = { SYS_rt_sigaction,
					   { signal, next, former, sizeof(uint64_t) } };
	int64_t result;

	return inferior_syscall(thread, &request, &result) && result == 0;
}

uint64_t inferior_argument_address(struct thread *thread, size_t size)
{
	uint64_t tables = thread->process->vm->rescue.header.tables;

	return tables ? tables + offsetof(struct rescue_tables, arguments)
		      : inferior_scratch_address(thread, size);
}

bool inferior_get_action(struct thread *thread, int signal, struct signal_action *out)
{
	uint64_t address = inferior_argument_address(thread, sizeof *out);

	return call_sigaction(thread, signal, 0, address) &&
	       thread->memory.read(thread, address, out, sizeof *out);
}

bool inferior_set_action(struct thread *thread, int signal, const struct signal_action *action)
{
	uint64_t address = inferior_argument_address(thread, sizeof *action);

	return thread->memory.write(thread, address, action, sizeof *action) &&
	       call_sigaction(thread, signal, address, 0);
}

bool inferior_finds_frozen(struct thread *thread)
{
	struct vm *vm = thread->process->vm;
	int64_t result;

	return inferior_syscall_is_safe(thread) && vm->operations->find_syscall_instruction(vm) &&
	       !inferior_syscall(thread, &(struct syscall_request){ .number = SYS_getpid },
				 &result) &&
	       thread_is_stopped(thread) && thread_registers(thread);
}

/* The kernel requeues a signal that its tracer passes on if the thread has come to block it. */
bool inferior_put_back_signal(struct thread *thread, int signal)
{
	struct inferior_call call;

	thread->resume.signal = signal;
	if (!begin_call(&call, thread, 0, false))
		return false;
	commit_call(&call, UINT64_MAX);
	return inferior_call_end(&call);
}

static bool is_end_of_step(struct thread *thread)
{
	siginfo_t info;

	return thread->status.stop.kind == STOP_SIGNAL && thread_get_signal_info(thread, &info) &&
	       info.si_signo == SIGTRAP && info.si_code == TRAP_TRACE;
}

/*
 * The jump back at the end of a slot is stepped only to get another signal stop, so a nop can stand
 * in for it.
 */
static bool is_jump_back(const struct vm *vm, uint64_t pc)
{
	return slots_find(&vm->slots, pc) && pc == slots_jump_back(&vm->slots, pc);
}

/* Where the next instruction, if it only goes on to the one after it, has been copied to; or 0. */
static uint64_t copy_for_step(struct thread *thread, uint64_t pc)
{
	const struct vm *vm = thread->process->vm;
	uint8_t code[ARCH_LONGEST_TRAP];
	struct instruction instruction;

	if (!vm_read(vm, pc, code, arch.trap_size) ||
	    !instruction_decode(code, arch.trap_size, pc, &instruction) ||
	    (instruction.flow != FLOW_ONWARD && !is_jump_back(vm, pc)) || instruction.mention ||
	    !vm_write(vm, vm->rescue.header.step, is_jump_back(vm, pc) ? arch.nop : code,
		      arch.trap_size))
		return 0;
	RESCUE_TELL(vm, step_origin, &pc);
	return vm->rescue.header.step;
}

/*
 * Where single-stepping would go on for ever after the tracer's death, a copy of the instruction
 * runs into a trap instead. The stop is then made to look like a step's.
 */
static bool step_by_copy(struct thread *thread, uint64_t pc, uint64_t copy)
{
	int request = thread->watchpoints.kernel_awaits_step ? PTRACE_SINGLESTEP : PTRACE_CONT;

	thread_set_pc(thread, copy);
	if (!inferior_advance(thread, request, false))
		return false;

	uint64_t offset = thread_position(thread).pc - copy;
	siginfo_t info;

	thread_set_pc(thread, pc + offset);
	thread_flush_registers(thread);
	if (offset > 0 && thread->status.stop.signal == SIGTRAP &&
	    thread_get_signal_info(thread, &info) && signal_is_fault(&info)) {
		info.si_code = TRAP_TRACE;
		ptrace_set_signal_info(thread->tid, &info);
	}
	return true;
}

static bool take_step(struct thread *thread, bool into_syscall)
{
	uint64_t pc = thread_position(thread).pc;
	uint64_t copy = arch.steps_outlive_tracer && thread->process->is_guarded && !into_syscall
				? copy_for_step(thread, pc)
				: 0;

	watchpoints_before_step(thread);
	if (copy)
		return step_by_copy(thread, pc, copy);
	return inferior_advance(thread, into_syscall ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, false);
}

bool inferior_can_step(struct thread *thread)
{
	return !arch.steps_outlive_tracer || !thread->process->is_guarded ||
	       copy_for_step(thread, thread_position(thread).pc);
}

bool inferior_step(struct thread *thread, bool into_syscall)
{
	if (!thread_is_stopped(thread) || !thread_registers(thread) ||
	    !thread_hold_signals(thread, ~signal_fault_bits()))
		return false;

	bool steps_itself = registers_ask_for_steps(&thread->registers);
	bool is_alive = take_step(thread, into_syscall);

	thread_release_signals(thread);
	if (!is_alive)
		return false;
	if (is_end_of_step(thread) && !steps_itself)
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
