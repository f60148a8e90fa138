/*
 * On arm64 an interrupted call is known only by its looks, and three things follow.
 *
 * A call that has ended has its result in place of its first argument, and cannot be made again
 * from the registers. So a thread stops at every call's entry. For a call that began unseen, as
 * at an attach, /proc is asked while the thread still sleeps in it.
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

#include <string.h>

#include "base/buffer.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/procfs.h"
#include "tracer/space/space.h"

/* /proc says "running", or "NUMBER 0xFIRST 0xSECOND ...", where the number is -1 for no call. */
void aftermath_before_interrupt(struct thread *thread)
{
	struct aftermath *aftermath = &thread->aftermath;
	AUTO_BUFFER struct buffer line = { 0 };
	char *rest;

	if (!arch.forgets_syscalls || thread->entries_are_seen || aftermath->was_asleep ||
	    !procfs_read(thread->tid, "syscall", &line))
		return;
	aftermath->sleep.number = strtol(buffer_text(&line), &rest, 10);
	aftermath->was_asleep = rest != buffer_text(&line) && aftermath->sleep.number >= 0;
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		aftermath->sleep.arguments[i] = strtoull(rest, &rest, 16);
}

bool aftermath_recall_call(const struct thread *thread, struct syscall_request *request)
{
	const struct syscall_request *sleep = &thread->aftermath.sleep;

	if (!arch.forgets_syscalls)
		return true;
	request->arguments[0] = sleep->arguments[0];
	return thread->aftermath.was_asleep && request->number == sleep->number &&
	       memcmp(request->arguments, sleep->arguments, sizeof sleep->arguments) == 0;
}

void aftermath_call_in_progress(const struct thread *thread, struct syscall_request *out)
{
	if (arch.forgets_syscalls && thread->call.phase == CALL_RUNNING)
		*out = thread->call.request;
	else
		syscall_in_progress(&thread->registers, out);
}

void aftermath_after_quiet_stop(struct thread *thread)
{
	thread->aftermath.was_asleep = false;
}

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
	       syscall_interruption(&thread->registers, &thread->code, &request) ==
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
