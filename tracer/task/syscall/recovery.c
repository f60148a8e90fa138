/*
 * On arm64 an interrupted call is known only by its looks, and three things follow.
 *
 * A call that has ended has its result in place of its first argument, and cannot be made again
 * from the registers. So a thread stops at every call's entry. For a call that began unseen, as
 * at an attach, /proc is asked while the thread still sleeps in it. If the thread was awake, the
 * kernel can be made to show the first argument of its latest call. But that may be the return of
 * a handler which has ended the other call, so we look for the frame that a handler leaves behind.
 *
 * The kernel moves the pc back onto the instruction before the signal stop. If a handler then
 * runs, it makes the call fail with EINTR instead, but only if the pc is still there. So a pc in a
 * slot is left alone, and corrected afterwards in the handler's frame.
 *
 * When the handler has returned, the thread looks as if a stop had just made its call fail, and
 * another stop at that point would have us run the call again. So from the return on, we
 * believe no such looks until the next call.
 */
#include "tracer/task/syscall/recovery.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/buffer.h"
#include "tracer/os/procfs.h"
#include "tracer/os/registers.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { FRAME_ALIGNMENT = 16 };

static bool has_sighted_call(const struct recovery *recovery)
{
	return recovery->sighting == SIGHTED_CALL || recovery->sighting == SIGHTED_LATEST;
}

/* /proc says "running", or "NUMBER 0xFIRST 0xSECOND ...", where the number is -1 for no call. */
void recovery_before_interrupt(struct thread *thread)
{
	struct recovery *recovery = &thread->recovery;
	AUTO_BUFFER struct buffer line = { 0 };
	char *rest;

	if (!arch.forgets_syscalls || thread->entries_are_seen || has_sighted_call(recovery) ||
	    !procfs_read(thread->tid, "syscall", &line))
		return;
	recovery->sighted.number = strtol(buffer_text(&line), &rest, 10);
	if (rest == buffer_text(&line))
		recovery->sighting = SIGHTED_AWAKE;
	else if (recovery->sighted.number >= 0)
		recovery->sighting = SIGHTED_CALL;
	else if (recovery->sighting == SIGHTED_NOTHING) /* else our own stop may be what shows */
		recovery->sighting = SIGHTED_OUTSIDE;
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		recovery->sighted.arguments[i] = strtoull(rest, &rest, 16);
}

static bool complete_from_sighting(const struct recovery *recovery, struct syscall_request *request)
{
	const struct syscall_request *sighted = &recovery->sighted;

	request->arguments[0] = sighted->arguments[0];
	return has_sighted_call(recovery) && request->number == sighted->number &&
	       memcmp(request->arguments, sighted->arguments, sizeof sighted->arguments) == 0;
}

/* The argument has to be fetched now, because any inferior call becomes the latest. */
void recovery_at_first_stop(struct thread *thread)
{
	struct recovery *recovery = &thread->recovery;
	struct syscall_request request;

	if (!arch.forgets_syscalls || thread->status.is_group_stopped ||
	    !thread_registers(thread) ||
	    (thread_is_at_interrupt_stop(thread) && recovery->sighting == SIGHTED_OUTSIDE))
		return;
	if (syscall_interruption(&thread->registers, &thread->code, &request) !=
		    SYSCALL_WILL_FAIL ||
	    timeout_fragility(request.number) == ALWAYS_RESTARTED ||
	    complete_from_sighting(recovery, &request))
		return;

	/* A kernel that kept no copy would give the result. */
	if (syscall_recover_first_argument(thread->tid, &request.arguments[0]) &&
	    request.arguments[0] != call_result(&thread->registers)) {
		recovery->sighting = SIGHTED_LATEST;
		recovery->sighted = request;
	}
}

/* Whether a signal frame that was pushed at `top` leads back to where the thread stands. */
static bool has_frame_below(struct thread *thread, uint64_t top)
{
	uint64_t depth = SIGSTKSZ;
	struct thread_position here = thread_position(thread), saved;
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

/* Only the thread itself can tell. It asks by the instruction that it has just run. */
static bool find_alternate_stack(struct thread *thread, stack_t *out)
{
	uint64_t scratch = inferior_scratch_address(thread, sizeof *out);
	uint64_t instruction = thread_position(thread).pc - arch.syscall_size;
	struct syscall_request request = { SYS_sigaltstack, { 0, scratch } };
	int64_t result;

	return !vm_has_trap(thread->process->vm, instruction) &&
	       inferior_syscall_at(thread, instruction, &request, &result) && result == 0 &&
	       thread->memory.read(thread, scratch, out, sizeof *out);
}

/* While the mask of a call like epoll_pwait is in force, ptrace shows the one that it replaced. */
static bool has_mask_of_call(const struct thread *thread)
{
	struct task_status status;
	uint64_t mask;

	return procfs_status(thread->tid, &status) && thread_get_signal_mask(thread, &mask) &&
	       mask != status.blocked_signals;
}

static bool may_have_left_a_handler(struct thread *thread)
{
	stack_t alternate;

	if (has_mask_of_call(thread))
		return false;
	return has_frame_below(thread, thread_position(thread).sp) ||
	       !find_alternate_stack(thread, &alternate) ||
	       (!(alternate.ss_flags & SS_DISABLE) &&
		has_frame_below(thread, (uintptr_t)alternate.ss_sp + alternate.ss_size));
}

bool recovery_recall_call(struct thread *thread, struct syscall_request *request)
{
	struct recovery *recovery = &thread->recovery;

	if (!arch.forgets_syscalls)
		return true;
	if (!complete_from_sighting(recovery, request))
		return false;
	if (recovery->sighting == SIGHTED_LATEST)
		recovery->sighting =
			may_have_left_a_handler(thread) ? SIGHTED_NOTHING : SIGHTED_CALL;
	return recovery->sighting == SIGHTED_CALL;
}

void recovery_call_in_progress(const struct thread *thread, struct syscall_request *out)
{
	if (arch.forgets_syscalls && thread->call.phase == CALL_RUNNING)
		*out = thread->call.request;
	else
		syscall_in_progress(&thread->registers, out);
}

void recovery_after_interrupt_stop(struct thread *thread)
{
	thread->recovery.sighting = SIGHTED_NOTHING;
}

void recovery_before_delivery(struct thread *thread)
{
	thread->recovery.is_at_syscall = arch.forgets_syscalls && thread_registers(thread) &&
					 syscall_just_ran(&thread->registers, &thread->code);
}

bool recovery_pins_pc(struct thread *thread)
{
	struct syscall_request request;

	return thread->recovery.is_at_syscall &&
	       slots_pc_is_at_start(&thread->process->vm->slots, thread_position(thread).pc) &&
	       syscall_interruption(&thread->registers, &thread->code, &request) ==
		       SYSCALL_WILL_RESTART;
}

static void correct_saved_pc(struct thread *thread, struct delivery *delivery)
{
	const struct slots *slots = &thread->process->vm->slots;
	uint64_t place = call_return_sp(&thread->registers) + frame_convention.saved_pc_offset;
	uint64_t saved;

	if (!thread->memory.read(thread, place, &saved, sizeof saved))
		return;
	delivery->already_fired = slots_pc_is_at_start(slots, saved);
	delivery->interrupted.pc = slots_true_pc(slots, saved);
	thread->memory.write(thread, place, &delivery->interrupted.pc, sizeof saved);
}

void recovery_on_handler(struct thread *thread, struct delivery *delivery)
{
	if (!thread->recovery.is_at_syscall || !thread_registers(thread))
		return;
	if (slots_pc_is_at_start(&thread->process->vm->slots, delivery->interrupted.pc))
		correct_saved_pc(thread, delivery);
	thread->recovery.sp = delivery->interrupted.sp;
}

void recovery_at_syscall_entry(struct thread *thread)
{
	thread->call.ended_by_handler = false;
}

void recovery_after_return(struct thread *thread)
{
	if (thread->recovery.sp != thread_position(thread).sp)
		return;
	thread->recovery = (struct recovery){ 0 };
	thread->call.ended_by_handler = thread->call.watched = true;
}
