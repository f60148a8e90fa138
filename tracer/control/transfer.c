/*
 * Some calls move all of their data unless a signal comes, and programs count on it: dd does for
 * /dev/zero. To the kernel a request to stop is such a signal, and a profile makes many. So the
 * thread is made to call again for the rest, piece by piece:
 *
 *	quiet stop: registers saved, and set for a piece -> entry -> exit: registers put back, total
 *
 * Between pieces it looks just as if the call had returned the total so far. That is what the
 * program gets if a handler runs, or if we let go.
 *
 * Were the tracer killed during a piece, the program would get that piece's count for the total,
 * and write some data twice. So a stream is continued only in a process that dies with the tracer.
 */
#include "tracer/control/transfer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "tracer/control/process.h"
#include "tracer/control/reports.h"
#include "tracer/control/syscalls.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/space/site.h"
#include "tracer/task_stat.h"

enum { MEMORY_DEVICE_MAJOR = 1, LARGEST_TRANSFER = INT_MAX & ~0xffff /* the kernel's, or less */ };

/* --- Which calls go on --- */

static bool dies_with_tracer(const struct process *process)
{
	const struct process *founder = tracer_find_process(process->tracer, process->lineage);

	return process->filtering.is_on || (founder && founder->role == ROLE_COMMAND);
}

static bool is_blocking_stream(const struct thread *thread, int fd)
{
	struct stat file;

	return dies_with_tracer(thread->process) && task_file_status(thread->tid, fd, &file) &&
	       (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode)) &&
	       !(task_file_number(thread->tid, fd, "flags") & O_NONBLOCK);
}

/* /dev/zero, /dev/full, /dev/random or /dev/urandom. */
static bool is_endless(const struct thread *thread, int fd)
{
	struct stat file;

	if (!task_file_status(thread->tid, fd, &file) || !S_ISCHR(file.st_mode))
		return false;

	unsigned number = minor(file.st_rdev);
	return major(file.st_rdev) == MEMORY_DEVICE_MAJOR &&
	       (number == 5 || (number >= 7 && number <= 9));
}

static bool moves_all_its_data(const struct thread *thread, const struct syscall_request *call)
{
	int fd = (int)call->arguments[0];
	int flags = (int)call->arguments[3];

	switch (call->number) {
	case SYS_getrandom:
		return true;
	case SYS_read:
		return is_endless(thread, fd);
	case SYS_sendto:
		return !(flags & MSG_DONTWAIT) && is_blocking_stream(thread, fd);
	default:
		return is_blocking_stream(thread, fd);
	}
}

/* --- What is left --- */

/* Turns a writev into a write of the first element that is not done, with *done counted from it. */
static bool narrow_to_element(struct thread *thread, struct syscall_request *piece, uint64_t *done)
{
	struct iovec element;

	for (uint64_t i = 0; i < piece->arguments[2] && i < IOV_MAX; i++) {
		if (!thread->memory.read(thread, piece->arguments[1] + i * sizeof element, &element,
					 sizeof element))
			return false;
		if (*done < element.iov_len) {
			*piece = (struct syscall_request){
				SYS_write,
				{ piece->arguments[0], (uintptr_t)element.iov_base,
				  element.iov_len },
			};
			return true;
		}
		*done -= element.iov_len;
	}
	return false;
}

/* The call that moves more of `whole`. False if that is complete, or is no transfer. */
static bool next_piece(struct thread *thread, const struct syscall_request *whole, int64_t result,
		       struct syscall_request *piece)
{
	uint64_t done = (uint64_t)result;

	*piece = *whole;
	if (result <= 0 || result >= LARGEST_TRANSFER ||
	    (whole->number == SYS_writev && !narrow_to_element(thread, piece, &done)))
		return false;
	if (piece->number != SYS_read && piece->number != SYS_write &&
	    piece->number != SYS_sendto && piece->number != SYS_getrandom)
		return false;

	uint64_t *buffer = &piece->arguments[piece->number == SYS_getrandom ? 0 : 1];
	uint64_t *size = buffer + 1;
	if (done >= *size)
		return false;
	*buffer += done;
	*size -= done;
	return true;
}

/* --- Running the pieces --- */

static bool begin(struct thread *thread, const struct syscall_request *whole, int64_t result)
{
	struct syscall_request piece;

	if (!next_piece(thread, whole, result, &piece) || !moves_all_its_data(thread, whole))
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
	       syscall_that_ran(thread->tid, &thread->registers, &thread->code, &whole) &&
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
	    !next_piece(thread, &call->request, call->transferred, &piece)) {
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
