/*
 * A call that has moved some data sleeps differently from one that has moved none. Whatever wakes
 * the first, it returns its count. The second is restarted after a handler with SA_RESTART, and it
 * takes a broken connection's error, which is reported only once and was meant for the next call.
 *
 * The rest of short I/O is a call of the second kind that stands for one of the first. So the
 * thread sleeps in ppoll, which does neither, and makes the call when that will move data at once.
 */
#include "tracer/task/syscall/readiness.h"

#include <poll.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/text.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/syscall/short_io_piece.h"
#include "tracer/task/syscall/sockets.h"
#include "tracer/task/syscall/timeouts.h"
#include "tracer/task/thread.h"

static bool is_sending(const struct unrestartable_call *call)
{
	return call->io.way == WAY_WRITES || call->io.way == WAY_SENDS;
}

/* A local socket loses its error to either kind of call. */
static bool is_network_socket(const struct thread *thread, int fd)
{
	char protocol[TASK_PROTOCOL_SIZE];

	task_socket_protocol(thread->tid, fd, protocol);
	return !text_starts_with(protocol, "UNIX");
}

bool readiness_is_needed(struct thread *thread)
{
	const struct syscall_state *call = &thread->call;
	const struct unrestartable_call *kind = syscall_find_unrestartable(call->request.number);
	int socket = short_io_socket(thread, &call->request);

	if (!call->short_io.was_interrupted || call->timeout.state == TIMEOUT_HIDDEN)
		return false;

	/* ppoll would wait for a whole low-water mark more, though less may be missing. */
	if (!is_sending(kind) && (socket < 0 || socket_low_water_mark(thread, socket) > 1))
		return false;

	/* While the tracer is there, it sees each handler coming and ends the call itself. */
	return (thread->process->state == PROCESS_LEAVING ||
		(socket >= 0 && is_network_socket(thread, socket))) &&
	       inferior_syscall_is_safe(thread);
}

static struct timespec time_left(const struct timeout *timeout)
{
	uint64_t due_ns = timeout->began_ns + timeout->length_ns;
	uint64_t left_ns = due_ns - LESSER(due_ns, clock_now_ns(CLOCK_MONOTONIC));

	return (struct timespec){ (time_t)(left_ns / NS_PER_SECOND),
				  (long)(left_ns % NS_PER_SECOND) };
}

/*
 * A sender's socket is listed twice, the second time for no event but a hang-up or an error, which
 * makes the result 2. A receiver may yet have data to fetch, and a pipe has a SIGPIPE to raise.
 */
bool readiness_prepare(struct thread *thread, struct range *room, struct syscall_request *wait)
{
	const struct syscall_state *call = &thread->call;
	const struct unrestartable_call *kind = syscall_find_unrestartable(call->request.number);
	int fd = (int)call->request.arguments[kind->io.file];
	bool is_listed_twice = is_sending(kind) && short_io_socket(thread, &call->request) >= 0;
	uint64_t address = room->start;
	struct {
		struct pollfd files[2];
		struct timespec timeout;
	} arguments = { { { fd, is_sending(kind) ? POLLOUT : POLLIN, 0 }, { fd, 0, 0 } },
			time_left(&call->timeout) };

	_Static_assert(sizeof arguments == READINESS_ROOM, "the room is for these arguments");
	*wait = (struct syscall_request){ SYS_ppoll, { address, 1 + is_listed_twice } };
	if (call->timeout.state >= TIMEOUT_RUNNING)
		wait->arguments[2] = address + sizeof arguments.files;
	room->start += sizeof arguments;
	return thread->memory.write(thread, address, &arguments, sizeof arguments);
}
