/*
 * Were the tracer killed during a piece, the program would get that piece's count for the total,
 * and write some data twice. So a stream is continued only in a process that dies with the tracer.
 */
#include "tracer/control/remainder.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/control/timeouts.h"
#include "tracer/task_stat.h"

enum { MEMORY_DEVICE_MAJOR = 1, LARGEST_TRANSFER = INT_MAX & ~0xffff /* the kernel's, or less */ };

/* --- What is left --- */

/* Aims the piece at the first element that is not done, and counts *done from that. */
static bool find_element(struct thread *thread, uint64_t vector, uint64_t count,
			 struct syscall_request *piece, uint64_t *done)
{
	struct iovec element;

	for (uint64_t i = 0; i < count && i < IOV_MAX; i++) {
		if (!thread->memory.read(thread, vector + i * sizeof element, &element,
					 sizeof element))
			return false;
		if (*done < element.iov_len) {
			piece->arguments[1] = (uintptr_t)element.iov_base;
			piece->arguments[2] = element.iov_len;
			return true;
		}
		*done -= element.iov_len;
	}
	return false;
}

/* Control data leaves with the first byte, but may arrive with any, and a piece would lose it. */
static bool narrow_message(struct thread *thread, const struct syscall_request *whole,
			   struct syscall_request *piece, uint64_t *done)
{
	bool sends = whole->number == SYS_sendmsg;
	struct msghdr message;

	*piece = (struct syscall_request){ sends ? SYS_sendto : SYS_recvfrom,
					   { whole->arguments[0], 0, 0, whole->arguments[2] } };
	return (sends || (whole->arguments[2] & MSG_WAITALL)) &&
	       thread->memory.read(thread, whole->arguments[1], &message, sizeof message) &&
	       (sends || !message.msg_control) &&
	       find_element(thread, (uintptr_t)message.msg_iov, message.msg_iovlen, piece, done);
}

static bool shorten(uint64_t *size, uint64_t done)
{
	if (done >= *size)
		return false;
	*size -= done;
	return true;
}

/* In every call, a buffer's size follows its address. */
static bool advance(uint64_t *buffer, uint64_t done)
{
	buffer[0] += done;
	return shorten(&buffer[1], done);
}

bool remainder_next_piece(struct thread *thread, const struct syscall_request *whole, int64_t done,
			  struct syscall_request *piece)
{
	uint64_t skipped = (uint64_t)done;

	*piece = *whole;
	if (done <= 0 || done >= LARGEST_TRANSFER)
		return false;

	switch (whole->number) {
	case SYS_getrandom:
		return advance(&piece->arguments[0], skipped);
	case SYS_read:
	case SYS_write:
	case SYS_sendto:
		return advance(&piece->arguments[1], skipped);
	case SYS_recvfrom:
		return (whole->arguments[3] & MSG_WAITALL) &&
		       advance(&piece->arguments[1], skipped);
	case SYS_writev:
		piece->number = SYS_write;
		return find_element(thread, whole->arguments[1], whole->arguments[2], piece,
				    &skipped) &&
		       advance(&piece->arguments[1], skipped);
	case SYS_sendmsg:
	case SYS_recvmsg:
		return narrow_message(thread, whole, piece, &skipped) &&
		       advance(&piece->arguments[1], skipped);
	case SYS_sendfile: /* the kernel has moved the offset on */
		return shorten(&piece->arguments[3], skipped);
	default:
		return false;
	}
}

/* --- Which calls go on --- */

/* /dev/zero, /dev/full, /dev/random or /dev/urandom. */
static bool is_endless(const struct stat *file)
{
	unsigned number = minor(file->st_rdev);

	return S_ISCHR(file->st_mode) && major(file->st_rdev) == MEMORY_DEVICE_MAJOR &&
	       (number == 5 || (number >= 7 && number <= 9));
}

/*
 * With a timeout, a program expects short counts, and each piece would start the time afresh. An
 * error is reported once, and is for the program's next call.
 */
static bool socket_goes_on(struct thread *thread, const struct syscall_request *piece)
{
	AUTO_CLOSE int fd = task_borrow_file(thread->process->pid, (int)piece->arguments[0]);
	struct pollfd state = { .fd = fd };
	struct timeout timeout;
	int type = 0;

	if (fd < 0)
		return piece->number != SYS_recvfrom; /* only a stream takes part of a message */
	getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
	poll(&state, 1, 0);
	return type == SOCK_STREAM && !(state.revents & POLLERR) &&
	       timeout_of_call(thread, piece, &timeout) && timeout.length_ns == 0;
}

static bool has_plain_flags(const struct syscall_request *piece)
{
	const int plain = MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_CMSG_CLOEXEC;

	return (piece->number != SYS_sendto && piece->number != SYS_recvfrom) ||
	       !((int)piece->arguments[3] & ~plain);
}

bool remainder_is_owed(struct thread *thread, const struct syscall_request *piece)
{
	int fd = (int)piece->arguments[0];
	struct stat file;

	if (piece->number == SYS_getrandom)
		return true;
	if (piece->number == SYS_read)
		return task_file_status(thread->tid, fd, &file) && is_endless(&file);
	if (!process_dies_with_tracer(thread->process) || !has_plain_flags(piece) ||
	    !task_file_status(thread->tid, fd, &file) ||
	    (task_file_number(thread->tid, fd, "flags") & O_NONBLOCK))
		return false;
	if (S_ISSOCK(file.st_mode))
		return socket_goes_on(thread, piece);
	return piece->number == SYS_write && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode));
}
