/*
 * On arm64 an interrupted call is known only by its looks, and two things follow.
 *
 * The kernel moves the pc back onto the instruction before the signal stop. If a handler then
 * runs, it makes the call fail with EINTR instead, but only if the pc is still there. So a pc in a
 * slot is left alone, and corrected afterwards in the handler's frame.
 *
 * When the handler has returned, the thread looks as if a stop had just made its call fail, and
 * another stop at that point would have us run the call again. So from the return on, we
 * believe no such looks until the next call.
 */
#include "tracer/control/aftermath.h"

#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/space/space.h"

void aftermath_before_delivery(struct thread *thread)
{
	thread->aftermath.is_at_syscall = arch.forgets_syscalls && thread_registers(thread) &&
					  syscall_just_ran(&thread->registers, &thread->code);
}

bool aftermath_pins_pc(struct thread *thread)
{
	struct syscall_request request;

	return thread->aftermath.is_at_syscall &&
	       slots_pc_is_at_start(&thread->process->space->slots, thread_position(thread).pc) &&
	       syscall_interruption(thread->tid, &thread->registers, &thread->code, &request) ==
		       SYSCALL_WILL_RESTART;
}

static void correct_saved_pc(struct thread *thread, struct delivery *delivery)
{
	const struct slots *slots = &thread->process->space->slots;
	uint64_t place = call_return_sp(&thread->registers) + frame_convention.saved_pc_offset;
	uint64_t saved;

	if (!thread->memory.read(thread, place, &saved, sizeof saved))
		return;
	delivery->already_fired = slots_pc_is_at_start(slots, saved);
	delivery->interrupted.pc = slots_true_pc(slots, saved);
	thread->memory.write(thread, place, &delivery->interrupted.pc, sizeof saved);
}

void aftermath_on_handler(struct thread *thread, struct delivery *delivery)
{
	if (!thread->aftermath.is_at_syscall || !thread_registers(thread))
		return;
	if (slots_pc_is_at_start(&thread->process->space->slots, delivery->interrupted.pc))
		correct_saved_pc(thread, delivery);
	thread->aftermath.sp = delivery->interrupted.sp;
}

void aftermath_at_syscall_entry(struct thread *thread)
{
	thread->call.ended_by_handler = false;
}

void aftermath_after_return(struct thread *thread)
{
	if (thread->aftermath.sp != thread_position(thread).sp)
		return;
	thread->aftermath = (struct aftermath){ 0 };
	thread->call.ended_by_handler = thread->call.watched = true;
}
