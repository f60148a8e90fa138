/*
 * A call that is run again counts its timeout from the beginning, so one that is interrupted often
 * enough would never end. We end it ourselves, one timeout after its entry. If that was not seen,
 * the first interruption stands in for it: never early, and at most one timeout late.
 */
#include "tracer/task/syscall/timeouts.h"

#include <sys/socket.h>

#include "tracer/os/task_stat.h"
#include "tracer/os/timers.h"
#include "tracer/task/inferior.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/syscall/sockets.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

#define HIDDEN UINT64_MAX /* as a length; 0 is for a call that waits for ever */

/* Of io_uring_enter. Older headers lack them. */
enum { URING_EXTENDED = 1 << 3, URING_ABSOLUTE = 1 << 5, URING_REGISTERED = 1 << 6 };
enum { URING_TIMESPEC_OFFSET = 16 /* of its address, in struct io_uring_getevents_arg */ };

enum fragility timeout_fragility(long number)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(number);

	switch (call ? call->timeout.form : TIMEOUT_NONE) {
	case TIMEOUT_NONE:
		return ALWAYS_RESTARTED;
	case TIMEOUT_RECEIVE_OPTION:
	case TIMEOUT_SEND_OPTION:
	case TIMEOUT_SPLICE:
		return FAILS_ON_TIMED_SOCKET;
	default:
		return ALWAYS_FAILS;
	}
}

/* --- How long a call waits --- */

/* Decades are as good as for ever, and cannot overflow a deadline. No time at all is 1 ns. */
static uint64_t timespec_ns(struct thread *thread, uint64_t address)
{
	struct timespec length;

	if (!thread->memory.read(thread, address, &length, sizeof length) ||
	    (uint64_t)length.tv_sec > INT32_MAX)
		return 0;
	return GREATER((uint64_t)length.tv_sec * NS_PER_SECOND + (uint32_t)length.tv_nsec, 1);
}

static uint64_t socket_option_ns(struct thread *thread, uint64_t fd, int option)
{
	struct timeval length;
	struct stat file;

	if (!task_file_status(thread->tid, (int)fd, &file) || !S_ISSOCK(file.st_mode))
		return 0;
	if (!socket_get_option(thread, (int)fd, option, &length, sizeof length))
		return HIDDEN;
	if ((uint64_t)length.tv_sec > INT32_MAX)
		return 0;
	return (uint64_t)length.tv_sec * NS_PER_SECOND + (uint64_t)length.tv_usec * 1000;
}

static uint64_t uring_timeout_ns(struct thread *thread, uint64_t flags, uint64_t arguments)
{
	uint64_t address;

	if (!(flags & URING_EXTENDED) || (flags & URING_ABSOLUTE))
		return 0;
	if ((flags & URING_REGISTERED) ||
	    !thread->memory.read(thread, arguments + URING_TIMESPEC_OFFSET, &address,
				 sizeof address))
		return HIDDEN;
	return timespec_ns(thread, address);
}

static uint64_t length_ns_of(struct thread *thread, const struct syscall_request *request)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(request->number);
	uint64_t argument = request->arguments[call->timeout.argument];

	switch (call->timeout.form) {
	case TIMEOUT_MILLISECONDS:
		return (uint64_t)GREATER((int)argument, 0) * NS_PER_MS;
	case TIMEOUT_TIMESPEC:
	case TIMEOUT_TIMESPEC_RENEWED:
		return timespec_ns(thread, argument);
	case TIMEOUT_URING:
		return uring_timeout_ns(thread, request->arguments[3], argument);
	case TIMEOUT_RECEIVE_OPTION:
		return socket_option_ns(thread, argument, SO_RCVTIMEO);
	case TIMEOUT_SEND_OPTION:
		return socket_option_ns(thread, argument, SO_SNDTIMEO);
	case TIMEOUT_SPLICE:
		return socket_option_ns(thread, argument, SO_RCVTIMEO)
			       ?: socket_option_ns(thread, request->arguments[2], SO_SNDTIMEO);
	default:
		return 0;
	}
}

/* --- Keeping to it --- */

static uint64_t time_left_ns(const struct timeout *timeout)
{
	uint64_t spent_ns = clock_now_ns(CLOCK_MONOTONIC) - timeout->began_ns;

	return timeout->length_ns > spent_ns ? timeout->length_ns - spent_ns : 0;
}

static void on_alarm(struct alarm *alarm)
{
	struct thread *thread = CONTAINER_OF(alarm, struct thread, call.timeout.alarm);

	thread->call.timeout.state = TIMEOUT_EXPIRED;
	thread_interrupt(thread);
}

static void set_alarm(struct thread *thread)
{
	struct timeout *timeout = &thread->call.timeout;

	timeout->state = time_left_ns(timeout) ? TIMEOUT_RUNNING : TIMEOUT_EXPIRED;
	timeout->alarm = (struct alarm){ .ring = on_alarm,
					 .due_ns = timeout->began_ns + timeout->length_ns };
	if (timeout->state == TIMEOUT_RUNNING)
		timers_add(&thread->tasks->timers, &timeout->alarm);
}

void timeout_watch(struct thread *thread)
{
	struct timeout *timeout = &thread->call.timeout;

	if (timeout->state != TIMEOUT_NOT_ASKED)
		return;
	if (!timeout->began_ns)
		timeout->began_ns = clock_now_ns(CLOCK_MONOTONIC);
	timeout->length_ns = length_ns_of(thread, &thread->call.request);
	if (timeout->length_ns == 0)
		timeout->state = TIMEOUT_ABSENT;
	else if (timeout->length_ns == HIDDEN)
		timeout->state = TIMEOUT_HIDDEN;
	else
		set_alarm(thread);
}

void timeout_renew(struct thread *thread)
{
	timers_cancel(&thread->tasks->timers, &thread->call.timeout.alarm);
	thread->call.timeout.began_ns = clock_now_ns(CLOCK_MONOTONIC);
	set_alarm(thread);
}

void timeout_forget(struct thread *thread)
{
	if (thread->call.timeout.state == TIMEOUT_RUNNING)
		timers_cancel(&thread->tasks->timers, &thread->call.timeout.alarm);
	thread->call.timeout = (struct timeout){ 0 };
}

bool timeout_shorten(struct thread *thread, struct syscall_request *request)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(request->number);
	uint64_t left_ns = time_left_ns(&thread->call.timeout);
	struct timespec left = { (time_t)(left_ns / NS_PER_SECOND),
				 (long)(left_ns % NS_PER_SECOND) };
	uint64_t scratch = inferior_scratch_address(thread, sizeof left);
	uint64_t *argument = &request->arguments[call->timeout.argument];

	if (call->timeout.form == TIMEOUT_MILLISECONDS)
		*argument = (left_ns + NS_PER_MS - 1) / NS_PER_MS;
	else if (call->timeout.form == TIMEOUT_TIMESPEC &&
		 thread->memory.write(thread, scratch, &left, sizeof left))
		*argument = scratch;
	else
		return false;
	return true;
}
