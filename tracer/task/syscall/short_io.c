/*
 * Short I/O. Some calls move all of their data unless a signal comes, and programs count on it: dd
 * does for /dev/zero, and `python -u` for a pipe. To the kernel a request to stop is such a signal.
 * So the thread is made to call again for the rest. Each such call is a piece:
 *
 *	interrupt stop: registers saved, and set for a piece -> entry -> exit: registers put back
 *
 * Between pieces the thread looks just as if the call had returned the total so far. That is what
 * the program gets if a handler runs. A piece that may outlast the tracer runs from a continuation.
 */
#include "tracer/task/syscall/short_io.h"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/notice.h"
#include "base/text.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/syscall/continuation.h"
#include "tracer/task/syscall/readiness.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/syscall/short_io_piece.h"
#include "tracer/task/syscall/sockets.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { ROOM_ON_STACK = READINESS_ROOM + 128 /* for a msghdr and a few iovecs */ };

/* --- Whether to go on --- */

/* At an exit stop. Short reads are common, so the queues are asked before /proc is. */
static bool is_interrupted(const struct thread *thread)
{
	struct task_status status;

	if (thread->resume.wants_interrupt_stop)
		return true;
	return ptrace_has_queued_signals(thread->tid) && procfs_status(thread->tid, &status) &&
	       ((status.own_pending_signals | status.shared_pending_signals) &
		~status.blocked_signals);
}

static bool begin(struct thread *thread, const struct syscall_request *whole, int64_t result,
		  bool was_interrupted)
{
	if (!short_io_may_wait_for_more(thread, whole, was_interrupted))
		return false;
	syscalls_adopt_call(thread, whole);
	thread->call.watched = true;
	thread->call.short_io = (struct short_io){ .phase = PHASE_CUT,
						   .done = result,
						   .has_progressed = true,
						   .was_interrupted = was_interrupted };
	return true;
}

bool short_io_is_cut_short(struct thread *thread, int64_t result)
{
	const struct syscall_request *whole = &thread->call.request;

	return short_io_has_more(thread, whole, result) &&
	       begin(thread, whole, result, is_interrupted(thread));
}

static void begin_at_interrupt_stop(struct thread *thread)
{
	int64_t result = (int64_t)call_result(&thread->registers);
	struct syscall_request whole;

	if (thread->call.phase == CALL_NONE && !thread->call.ended_by_handler &&
	    syscall_that_ran(&thread->registers, &thread->code, &whole) &&
	    recovery_recall_call(thread, &whole) && short_io_has_more(thread, &whole, result))
		begin(thread, &whole, result, true);
}

/* A local socket gives each wait for room the whole timeout; other calls have one for all. */
static void renew_timeout_of_local_send(struct thread *thread, int fd)
{
	const struct syscall_state *call = &thread->call;
	char protocol[TASK_PROTOCOL_SIZE];

	if (call->timeout.state < TIMEOUT_RUNNING || !call->short_io.has_progressed ||
	    !call->short_io.was_interrupted)
		return;
	task_socket_protocol(thread->tid, fd, protocol);
	if (text_starts_with(protocol, "UNIX"))
		timeout_renew(thread);
}

/* Under SO_PEEK_OFF, a second peek would not see the same data. */
static bool peeks_move_on(struct thread *thread, int fd)
{
	int offset;

	return socket_get_option(thread, fd, SO_PEEK_OFF, &offset, sizeof offset) && offset >= 0;
}

static bool socket_goes_on(struct thread *thread, int fd)
{
	long number = thread->call.request.number;
	enum io_way way = syscall_find_unrestartable(number)->io.way;
	bool is_receiving = way == WAY_READS || way == WAY_RECEIVES;
	int error;

	/* recvmmsg keeps its interruption as the socket's error, for the next call to fail with. */
	if (number == SYS_recvmmsg) {
		socket_get_option(thread, fd, SO_ERROR, &error, sizeof error);
		return true;
	}

	/* A true error is reported only once, and is for the program's next call. */
	if (socket_has_error(thread, fd) && !(is_receiving && socket_has_data(thread, fd)))
		return false;
	if (is_receiving)
		return socket_is_stream(thread, fd) &&
		       !(short_io_starts_over(&thread->call.request) && peeks_move_on(thread, fd));
	renew_timeout_of_local_send(thread, fd);
	return true;
}

static bool goes_on(struct thread *thread)
{
	struct syscall_state *call = &thread->call;

	if (thread->status.is_group_stopped || call->short_io.phase == PHASE_FINISHED)
		return false;
	if (call->short_io.phase == PHASE_CUT) {
		int fd = short_io_socket(thread, &call->request);

		call->short_io.phase = PHASE_BETWEEN_PIECES;
		call->short_io.enough = short_io_enough(thread, &call->request);
		if ((uint64_t)call->short_io.done >= call->short_io.enough)
			return false;
		timeout_watch(thread);
		if (fd >= 0 && !socket_goes_on(thread, fd))
			return false;
	}
	return call->timeout.state != TIMEOUT_EXPIRED;
}

/* --- Pieces --- */

/* Where the piece is to run. The program's own instruction will do for as long as we are there. */
static uint64_t place_piece(struct thread *thread, struct range *room)
{
	bool is_detaching = thread->process->state == PROCESS_LEAVING;
	uint64_t own = is_detaching ? 0 : syscalls_own_instruction(thread);
	uint64_t scratch = inferior_scratch_address(thread, ROOM_ON_STACK);

	*room = (struct range){ scratch, scratch + ROOM_ON_STACK };
	if (own && process_dies_with_tracer(thread->process))
		return own;
	size_t room_size = READINESS_ROOM + short_io_room_needed(&thread->call.request);
	return continuation_map(thread, room_size, room) ?: own;
}

static void give_up(struct thread *thread)
{
	if (thread_is_stopped(thread))
		notice(thread->tasks->notices,
		       "a system call of pid %d returns with its work only partly done, as "
		       "after a signal: the process allows no code to be mapped for the rest",
		       thread->process->pid);
	syscalls_end_call(thread, thread->call.short_io.done);
}

/* What the result of a piece is added to. */
static int64_t done_before_piece(const struct syscall_state *call)
{
	return short_io_starts_over(&call->request) ? 0 : call->short_io.done;
}

static void prepare_piece(struct thread *thread)
{
	struct short_io *short_io = &thread->call.short_io;
	struct syscall_request wait, piece;
	struct range room;
	bool waits = !short_io_starts_over(&thread->call.request) && readiness_is_needed(thread);
	uint64_t instruction = place_piece(thread, &room);

	if (!instruction || !thread_is_stopped(thread) || !thread_edit_registers(thread) ||
	    (waits && !readiness_prepare(thread, &room, &wait)) ||
	    !short_io_next_piece(thread, room, &piece) ||
	    !continuation_write(thread, done_before_piece(&thread->call), waits ? &piece : NULL)) {
		give_up(thread);
		return;
	}
	short_io->phase = PHASE_PIECE_PREPARED;
	short_io->is_waiting = waits;
	short_io->between_pieces = thread->registers;
	syscall_prepare(&thread->registers, instruction, waits ? &wait : &piece);
}

bool short_io_is_pending(const struct thread *thread)
{
	return thread->call.short_io.phase != PHASE_NOT_SHORT;
}

void short_io_continue(struct thread *thread)
{
	if (!thread_is_stopped(thread) || !thread_registers(thread))
		return;
	if (!short_io_is_pending(thread))
		begin_at_interrupt_stop(thread);
	if (short_io_is_pending(thread) && !goes_on(thread))
		syscalls_end_call(thread, thread->call.short_io.done);
	if (short_io_is_pending(thread) && thread->process->state == PROCESS_RUNNING)
		prepare_piece(thread);
	if (!short_io_is_pending(thread))
		continuation_remove(thread);
}

void short_io_before_detach(struct thread *thread)
{
	if (short_io_is_pending(thread) && thread_registers(thread))
		prepare_piece(thread);
}

static void put_registers_back(struct thread *thread)
{
	struct short_io *short_io = &thread->call.short_io;

	short_io->phase = PHASE_BETWEEN_PIECES;
	*thread_edit_registers(thread) = short_io->between_pieces;
	syscall_conclude(&thread->registers, false, short_io->done);
}

static void on_end_of_wait(struct thread *thread, int64_t result)
{
	struct short_io *short_io = &thread->call.short_io;

	short_io->has_progressed = false;
	short_io->was_interrupted = syscalls_result_means_interrupted(result);
	put_registers_back(thread);
	short_io->phase = result == 0 ? PHASE_FINISHED : PHASE_CUT;
	thread->resume.wants_interrupt_stop = true;
}

static void on_end_of_piece(struct thread *thread, int64_t result)
{
	struct syscall_state *call = &thread->call;
	struct short_io *short_io = &call->short_io;
	bool did_nothing = syscalls_result_means_interrupted(result);

	if (result > 0)
		short_io->done = done_before_piece(call) + result;
	short_io->has_progressed = result > 0;
	short_io->was_interrupted = did_nothing || is_interrupted(thread);
	put_registers_back(thread);

	/* A piece may have covered only as many iovecs as there was room for. */
	bool may_go_on = did_nothing || (result > 0 && short_io_room_needed(&call->request) &&
					 !short_io_starts_over(&call->request));
	if (!may_go_on &&
	    (result > 0 || (result == 0 && call->request.number == SYS_io_uring_enter)))
		may_go_on = short_io_may_wait_for_more(thread, &call->request,
						       short_io->was_interrupted);
	short_io->phase = may_go_on && short_io_has_more(thread, &call->request, short_io->done)
				  ? PHASE_CUT
				  : PHASE_FINISHED;
	thread->resume.wants_interrupt_stop = true;
}

bool short_io_take_stop(struct thread *thread)
{
	struct short_io *short_io = &thread->call.short_io;

	if (short_io->phase < PHASE_PIECE_PREPARED || thread->status.stop.kind == STOP_SECCOMP ||
	    !thread_registers(thread))
		return false;
	if (thread->status.stop.kind != STOP_SYSCALL) {
		put_registers_back(thread);
		return false;
	}
	if (short_io->phase == PHASE_PIECE_PREPARED) {
		short_io->phase = PHASE_PIECE_RUNNING;
		thread->resume.wants_interrupt_stop |=
			thread->call.timeout.state == TIMEOUT_EXPIRED;
	} else if (short_io->is_waiting) {
		on_end_of_wait(thread, (int64_t)call_result(&thread->registers));
	} else {
		on_end_of_piece(thread, (int64_t)call_result(&thread->registers));
	}
	return true;
}
