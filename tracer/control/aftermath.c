/*
 * On arm64 an interrupted call is known only by its looks, and three things follow.
 *
 * A call that has ended has its result in place of its first argument, and cannot be made again
 * from the registers. So a thread stops at every call's entry. For a call that began unseen, as
 * at an attach, /proc is asked while the thread still sleeps in it. If it was awake, the kernel can
 * be made to show the first argument of its latest call. But that call may be the return of a
 * handler which has ended the other, so we first look for the frame that a handler would have left.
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
#include <sys/syscall.h>

#include "base/buffer.h"
#include "tracer/control/inject.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/control/timeouts.h"
#include "tracer/procfs.h"
#include "tracer/space/space.h"

enum { FRAME_ALIGNMENT = 16 };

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

static bool complete_from_sleep(const struct aftermath *aftermath, struct syscall_request *request)
{
	const struct syscall_request *sleep = &aftermath->sleep;

	request->arguments[0] = sleep->arguments[0];
	return aftermath->was_asleep && request->number == sleep->number &&
	       memcmp(request->arguments, sleep->arguments, sizeof sleep->arguments) == 0;
}

/* No later, since any call that we have the thread make becomes its latest. */
void aftermath_at_first_stop(struct thread *thread)
{
	struct aftermath *aftermath = &thread->aftermath;
	struct syscall_request request;

	if (!arch.forgets_syscalls || thread->group_stopped || !thread_registers(thread))
		return;
	if (syscall_interruption(&thread->registers, &thread->code, &request) !=
		    SYSCALL_WILL_FAIL ||
	    timeout_fragility(request.number) == ALWAYS_RESTARTED ||
	    complete_from_sleep(aftermath, &request))
		return;

	/* A kernel that kept no copy would give the result. */
	aftermath->is_guess = syscall_recover_first_argument(thread->tid, &request.arguments[0]) &&
			      request.arguments[0] != call_result(&thread->registers);
	aftermath->was_asleep = aftermath->is_guess;
	aftermath->sleep = request;
}

/* Whether a signal frame that was pushed at `top` leads back to where the thread stands. */
static bool has_frame_below(struct thread *thread, uint64_t top)
{
	uint64_t depth = SIGSTKSZ;
	struct position here = thread_position(thread), saved;
	size_t sp_offset = frame_convention.saved_register_offset(frame_convention.sp);

	for (uint64_t frame = align_down(top, FRAME_ALIGNMENT); frame + depth > top;
	     frame -= FRAME_ALIGNMENT) {
		if (thread->memory.read(thread, frame + frame_convention.saved_pc_offset, &saved.pc,
					sizeof saved.pc) &&
		    saved.pc == here.pc &&
		    thread->memory.read(thread, frame + sp_offset, &saved.sp, sizeof saved.sp) &&
		    saved.sp == here.sp)
			return true;
	}
	return false;
}

/* Only the thread itself can say where that is. */
static bool find_alternate_stack(struct thread *thread, stack_t *out)
{
	uint64_t scratch = inject_scratch_address(thread, sizeof *out);
	struct syscall_request request = { SYS_sigaltstack, { 0, scratch } };
	int64_t result;

	return inject_syscall_at(thread, thread_position(thread).pc - arch.syscall_size, &request,
				 &result) &&
	       result == 0 && thread->memory.read(thread, scratch, out, sizeof *out);
}

static bool may_have_left_a_handler(struct thread *thread)
{
	stack_t alternate;

	return has_frame_below(thread, thread_position(thread).sp) ||
	       !find_alternate_stack(thread, &alternate) ||
	       (!(alternate.ss_flags & SS_DISABLE) &&
		has_frame_below(thread, (uintptr_t)alternate.ss_sp + alternate.ss_size));
}

bool aftermath_recall_call(struct thread *thread, struct syscall_request *request)
{
	struct aftermath *aftermath = &thread->aftermath;

	if (!arch.forgets_syscalls)
		return true;
	if (!complete_from_sleep(aftermath, request))
		return false;
	if (aftermath->is_guess)
		aftermath->was_asleep = !may_have_left_a_handler(thread);
	aftermath->is_guess = false;
	return aftermath->was_asleep;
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
	thread->aftermath.was_asleep = thread->aftermath.is_guess = false;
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
