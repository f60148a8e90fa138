#include "tracer/task/displaced_call.h"

#include <string.h>
#include <sys/syscall.h>

#include "arch/rescue.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

/* The address after the instruction of the call that the thread is to go on with; or 0. */
static uint64_t end_of_next_call(struct thread *thread, struct syscall_request *request)
{
	const struct syscall_state *call = &thread->call;
	bool has_entered = call->phase == CALL_RUNNING && thread->status.stop.kind == STOP_SYSCALL;

	*request = call->request;
	if (!(has_entered || call->restart_pc || call->is_next || call->clears_actions) ||
	    thread->resume.signal || !thread_registers(thread))
		return 0;
	if (has_entered)
		return registers_pc(&thread->registers);

	struct registers resumed = thread->registers;
	uint8_t code[sizeof arch.syscall];

	registers_leave_kernel(&resumed);
	syscall_about_to_run(&resumed, request);
	return vm_read(thread->process->vm, registers_pc(&resumed), code, arch.syscall_size) &&
			       memcmp(code, arch.syscall, arch.syscall_size) == 0
		       ? registers_pc(&resumed) + arch.syscall_size
		       : 0;
}

/* These two note where the call belongs, and give the address after the instruction to use. */
static uint64_t prepare_unrestartable_call(struct thread *thread, struct displaced_call call)
{
	if (memcmp(&call, &thread->noted.note.call, sizeof call) != 0) {
		thread->noted.note.call = call;
		note_write(thread);
	}
	return thread->process->vm->rescue.header.after_call;
}

static uint64_t prepare_clone(struct vm *vm, uint64_t end)
{
	end = vm->rescue.header.clone_return = slots_true_pc(&vm->slots, end);
	vm_write(vm, vm->rescue.address + offsetof(struct rescue_header, clone_return), &end,
		 sizeof end);
	return vm->rescue.header.after_clone.start;
}

void displaced_call_begin(struct thread *thread)
{
	struct syscall_state *call = &thread->call;
	struct syscall_request request;
	bool is_candidate = call->is_next || call->clears_actions ||
			    timeout_fragility(call->request.number) == ALWAYS_FAILS;
	uint64_t end = thread->process->is_guarded && is_candidate
			       ? end_of_next_call(thread, &request)
			       : 0;

	if (end && call->clears_actions && request.number == SYS_clone3)
		call->displacement = prepare_clone(thread->process->vm, end) - end;
	else if (end && timeout_fragility(request.number) == ALWAYS_FAILS)
		call->displacement =
			prepare_unrestartable_call(
				thread, (struct displaced_call){ end, request.number,
								 request.arguments[0] }) -
			end;
	else
		return;
	call->watched = true;
	thread_set_pc(thread, thread_position(thread).pc + call->displacement);
}

void displaced_call_end(struct thread *thread)
{
	if (thread->call.displacement)
		thread_set_pc(thread, thread_position(thread).pc - thread->call.displacement);
	thread->call.displacement = 0;
}

/* The header has room for one return address, which is in use until the child's first stop. */
bool displaced_call_expect_clone(struct thread *thread)
{
	VECTOR_EACH(process, &thread->process->vm->processes)
		VECTOR_EACH(other, &(*process)->threads)
			if (*other != thread && (*other)->call.clears_actions &&
			    !thread_is_exiting(*other))
				return false;
	thread->call.clears_actions = thread->call.watched = true;
	return true;
}

void displaced_call_end_in_child(struct thread *thread)
{
	const struct rescue_header *header = &thread->process->vm->rescue.header;

	thread->call.clears_actions = false;
	if (thread_position(thread).pc == header->after_clone.start)
		thread_set_pc(thread, header->clone_return);
}
