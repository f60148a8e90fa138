/*
 * /proc shows no socket options. The quick way to them is a copy of the descriptor, but containers
 * refuse pidfd_getfd, and kernels before 5.6 lack it. The thread is then made to ask for itself.
 */
#include "tracer/task/syscall/sockets.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <termios.h>

#include "base/text.h"
#include "tracer/os/task_stat.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/thread.h"

/* Puts `data` at `address` for the call, and fetches what the call has made of it. */
static bool ask_thread(struct thread *thread, const struct syscall_request *request,
		       uint64_t address, void *data, size_t size)
{
	return thread->memory.write(thread, address, data, size) &&
	       syscalls_make_inferior(thread, request) >= 0 &&
	       thread->memory.read(thread, address, data, size);
}

bool socket_get_option(struct thread *thread, int fd, int option, void *value, size_t size)
{
	AUTO_CLOSE int copy = task_duplicate_file(thread->process->pid, fd);
	struct {
		struct timeval value; /* the largest that we ask for */
		socklen_t size;
	} answer = { .size = size };

	if (copy >= 0)
		return getsockopt(copy, SOL_SOCKET, option, value, &answer.size) == 0;

	uint64_t address = inferior_scratch_address(thread, sizeof answer);
	struct syscall_request request = {
		SYS_getsockopt, { fd, SOL_SOCKET, option, address, address + sizeof answer.value }
	};
	if (!ask_thread(thread, &request, address, &answer, sizeof answer))
		return false;
	memcpy(value, &answer.value, size);
	return true;
}

bool socket_is_stream(struct thread *thread, int fd)
{
	char protocol[TASK_PROTOCOL_SIZE];
	int type;

	task_socket_protocol(thread->tid, fd, protocol);
	if (text_starts_with(protocol, "TCP") || text_equal(protocol, "UNIX-STREAM"))
		return true;
	return socket_get_option(thread, fd, SO_TYPE, &type, sizeof type) && type == SOCK_STREAM;
}

bool socket_has_error(struct thread *thread, int fd)
{
	AUTO_CLOSE int copy = task_duplicate_file(thread->process->pid, fd);
	struct {
		struct pollfd file;
		struct timespec no_time;
	} question = { .file.fd = copy >= 0 ? copy : fd };
	uint64_t address = inferior_scratch_address(thread, sizeof question);
	struct syscall_request request = { SYS_ppoll,
					   { address, 1, address + sizeof question.file } };

	if (copy >= 0)
		poll(&question.file, 1, 0);
	else
		ask_thread(thread, &request, address, &question, sizeof question);
	return (question.file.revents & POLLERR) && (question.file.revents & POLLHUP);
}

static bool ask_by_ioctl(struct thread *thread, int fd, unsigned command, void *answer, size_t size)
{
	AUTO_CLOSE int copy = task_duplicate_file(thread->process->pid, fd);
	uint64_t address = inferior_scratch_address(thread, size);
	struct syscall_request request = { SYS_ioctl, { fd, command, address } };

	return copy >= 0 ? ioctl(copy, command, answer) == 0
			 : ask_thread(thread, &request, address, answer, size);
}

bool socket_has_data(struct thread *thread, int fd)
{
	int count = 0;

	return ask_by_ioctl(thread, fd, FIONREAD, &count, sizeof count) && count > 0;
}

uint64_t socket_low_water_mark(struct thread *thread, int fd)
{
	int mark = 1;

	socket_get_option(thread, fd, SO_RCVLOWAT, &mark, sizeof mark);
	return (uint64_t)mark;
}

/* With VTIME, a read ends at any pause. The master of a pty shows the settings of its other end. */
uint64_t terminal_low_water_mark(struct thread *thread, int fd)
{
	struct termios settings = { 0 };
	unsigned pty_number = 0;

	if (!ask_by_ioctl(thread, fd, TCGETS, &settings, sizeof settings) ||
	    (settings.c_lflag & ICANON) || settings.c_cc[VTIME] ||
	    ask_by_ioctl(thread, fd, TIOCGPTN, &pty_number, sizeof pty_number))
		return 1;
	return settings.c_cc[VMIN];
}
