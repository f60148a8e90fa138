#include "tracer/control/timeouts.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "tracer/control/inject.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/task_stat.h"

enum timeout_form {
	NO_TIMEOUT,
	MILLISECONDS,
	TIMESPEC,
	RECEIVE_OPTION, /* of the socket that the argument names */
	SEND_OPTION,
	URING_ARGUMENTS,
};

static const struct fragile_call {
	long number;
	enum timeout_form form;
	int argument;
	int timeout_errno;
} fragile_calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, MILLISECONDS, 3, 0 },
#endif
	{ SYS_epoll_pwait, MILLISECONDS, 3, 0 },
	{ SYS_epoll_pwait2, TIMESPEC, 3, 0 },
	{ SYS_rt_sigtimedwait, TIMESPEC, 2, EAGAIN },
	{ SYS_semop, NO_TIMEOUT, 0, 0 },
	{ SYS_semtimedop, TIMESPEC, 3, EAGAIN },
	{ SYS_io_getevents, TIMESPEC, 4, 0 },
	{ SYS_io_uring_enter, URING_ARGUMENTS, 4, ETIME },
	{ SYS_accept, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_accept4, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_read, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_readv, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_recvfrom, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_recvmsg, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_recvmmsg, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_splice, RECEIVE_OPTION, 0, EAGAIN },
	{ SYS_connect, SEND_OPTION, 0, EINPROGRESS },
	{ SYS_write, SEND_OPTION, 0, EAGAIN },
	{ SYS_writev, SEND_OPTION, 0, EAGAIN },
	{ SYS_sendto, SEND_OPTION, 0, EAGAIN },
	{ SYS_sendmsg, SEND_OPTION, 0, EAGAIN },
	{ SYS_sendmmsg, SEND_OPTION, 0, EAGAIN },
	{ SYS_sendfile, SEND_OPTION, 0, EAGAIN },
};

static const struct fragile_call *find_fragile_call(long number)
{
	for (size_t i = 0; i < COUNT_OF(fragile_calls); i++)
		if (fragile_calls[i].number == number)
			return &fragile_calls[i];
	return NULL;
}

enum fragility timeout_fragility(long number)
{
	const struct fragile_call *call = find_fragile_call(number);

	if (!call)
		return ALWAYS_RESTARTED;
	return call->form == RECEIVE_OPTION || call->form == SEND_OPTION ? FAILS_ON_TIMED_SOCKET
									 : ALWAYS_FAILS;
}

/* Decades are as good as for ever, and cannot overflow a deadline. */
static uint64_t length_ns_of(uint64_t seconds, uint64_t nanoseconds)
{
	return seconds > INT32_MAX ? 0 : seconds * NS_PER_SECOND + nanoseconds;
}

static uint64_t timespec_ns(struct thread *thread, uint64_t address)
{
	struct timespec length;

	if (!thread->memory.read(thread, address, &length, sizeof length))
		return 0;
	return length_ns_of(length.tv_sec, length.tv_nsec);
}

static uint64_t socket_option_ns(const struct thread *thread, int target_fd, int option)
{
	AUTO_CLOSE int socket_fd = task_borrow_file(thread->process->pid, target_fd);
	struct timeval length;
	socklen_t size = sizeof length;

	if (socket_fd < 0 || getsockopt(socket_fd, SOL_SOCKET, option, &length, &size) < 0)
		return 0;
	return length_ns_of(length.tv_sec, length.tv_usec * 1000);
}

static uint64_t uring_timeout_ns(struct thread *thread, uint64_t flags, uint64_t address)
{
	const uint64_t first_unknown_flag = IORING_ENTER_REGISTERED_RING << 1;
	struct io_uring_getevents_arg arguments;

	if (!(flags & IORING_ENTER_EXT_ARG) || (uint32_t)flags >= first_unknown_flag ||
	    !thread->memory.read(thread, address, &arguments, sizeof arguments))
		return 0;
	return timespec_ns(thread, arguments.ts);
}

static uint64_t timeout_ns(struct thread *thread, const struct fragile_call *call,
			   const struct syscall_request *request)
{
	uint64_t argument = request->arguments[call->argument];

	switch (call->form) {
	case MILLISECONDS:
		return (uint64_t)GREATER((int)argument, 0) * NS_PER_MS;
	case TIMESPEC:
		return timespec_ns(thread, argument);
	case RECEIVE_OPTION:
		return socket_option_ns(thread, (int)argument, SO_RCVTIMEO);
	case SEND_OPTION:
		return socket_option_ns(thread, (int)argument, SO_SNDTIMEO);
	case URING_ARGUMENTS:
		return uring_timeout_ns(thread, request->arguments[3], argument);
	default:
		return 0;
	}
}

bool timeout_of_call(struct thread *thread, const struct syscall_request *request,
		     struct timeout *out)
{
	const struct fragile_call *call = find_fragile_call(request->number);

	if (call)
		*out = (struct timeout){ timeout_ns(thread, call, request), -call->timeout_errno };
	return call != NULL;
}

bool timeout_shorten(struct thread *thread, struct syscall_request *request, uint64_t length_ns)
{
	const struct fragile_call *call = find_fragile_call(request->number);
	struct timespec length = { (time_t)(length_ns / NS_PER_SECOND),
				   (long)(length_ns % NS_PER_SECOND) };
	uint64_t scratch = inject_scratch_address(thread, sizeof length);

	if (call && call->form == MILLISECONDS)
		request->arguments[call->argument] = (length_ns + NS_PER_MS - 1) / NS_PER_MS;
	else if (call && call->form == TIMESPEC &&
		 thread->memory.write(thread, scratch, &length, sizeof length))
		request->arguments[call->argument] = scratch;
	else
		return false;
	return true;
}
