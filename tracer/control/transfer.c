/*
 * Some calls move all of their data unless a signal comes, and programs count on it: dd does for
 * /dev/zero. To the kernel a request to stop is such a signal, and a profile makes many. So the
 * thread is made to call again for the rest, piece by piece:
 *
 *	quiet stop: registers saved, and set for a piece -> entry -> exit: registers put back, total
 *
 * Between pieces it looks just as if the call had returned the total so far. That is what the
 * program gets if a handler runs, or if we let go.
 */
#include "tracer/control/transfer.h"

#include <sys/syscall.h>

#include "tracer/control/process.h"
#include "tracer/control/remainder.h"
#include "tracer/control/reports.h"
#include "tracer/control/syscalls.h"
#include "tracer/control/thread.h"
#include "tracer/space/site.h"

static bool begin(struct thread *thread, const struct syscall_request *whole, int64_t result)
{
	struct syscall_request piece;

	if (!remainder_next_piece(thread, whole, result, &piece) ||
	    !remainder_is_owed(thread, &piece))
		return false;
	thread->call.request = *whole;
	thread->call.transferred = result;
	thread->call.watched = true;
	return true;
}

/* Short reads are common, and a look at the file is dear: it takes some sign that we caused one. */
bool transfer_is_cut_short(struct thread *thread, int64_t result)
{
	return (thread->call.request.number != SYS_read || thread->wants_quiet_stop) &&
	       begin(thread, &thread->call.request, result);
}

static bool begin_at_quiet_stop(struct thread *thread)
{
	struct syscall_request whole;

	return thread->call.phase == CALL_NONE && !thread->call.ended_by_handler &&
	       syscall_that_ran(&thread->registers, &thread->code, &whole) &&
	       aftermath_recall_call(thread, &whole) &&
	       begin(thread, &whole, (int64_t)call_result(&thread->registers));
}

void transfer_continue(struct thread *thread)
{
	struct call *call = &thread->call;
	struct syscall_request piece;

	if (!thread_is_in_hand(thread) || !thread_registers(thread) ||
	    (!call->transferred && !begin_at_quiet_stop(thread)))
		return;

	/* The jump engine's rest ends with another quiet stop. */
	if (thread->process->rests_for_engine && thread->process->course == COURSE_PARKING)
		return;

	uint64_t instruction = thread_position(thread).pc - arch.syscall_size;
	if (thread->process->course != COURSE_RUNNING || thread->group_stopped ||
	    site_at(thread->process->space, instruction) ||
	    !remainder_next_piece(thread, &call->request, call->transferred, &piece)) {
		syscalls_end_call(thread, call->transferred);
		return;
	}
	call->piece = PIECE_PREPARED;
	call->between_pieces = thread->registers;
	syscall_prepare(thread_edit_registers(thread), instruction, &piece);
}

static void put_registers_back(struct thread *thread)
{
	thread->call.piece = PIECE_NONE;
	*thread_edit_registers(thread) = thread->call.between_pieces;
	syscall_conclude(&thread->registers, false, thread->call.transferred);
}

bool transfer_take_stop(struct thread *thread)
{
	struct call *call = &thread->call;

	if (call->piece == PIECE_NONE || report_kind(thread) == REPORT_FILTER ||
	    !thread_registers(thread))
		return false;
	if (report_kind(thread) != REPORT_SYSCALL) {
		put_registers_back(thread);
		return false;
	}
	if (call->piece == PIECE_PREPARED) {
		call->piece = PIECE_RUNNING;
		return true;
	}

	int64_t result = (int64_t)call_result(&thread->registers);
	call->transferred += GREATER(result, 0);
	put_registers_back(thread);
	if (result > 0 || syscalls_result_means_interrupted(result))
		thread->wants_quiet_stop = true;
	else
		syscalls_end_call(thread, call->transferred);
	return true;
}
