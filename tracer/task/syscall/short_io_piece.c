/* A piece is always the same system call as the whole, which a seccomp filter has let pass. */
#include "tracer/task/syscall/short_io_piece.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/aio_abi.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "tracer/os/task_stat.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/syscall/sockets.h"
#include "tracer/task/thread.h"

enum { MEMORY_DEVICE_MAJOR = 1, LARGEST_IO = INT_MAX & ~0xffff /* the kernel's, or less */ };
enum { URING_WAITS = 1 << 0, URING_FD_IS_REGISTERED = 1 << 4 };

/* --- What is left --- */

/* The work of aiming a piece at what is left. Without room, it only finds out if there is any. */
struct cut {
	struct thread *thread;
	const struct unrestartable_call *call;
	uint64_t done;
	uint64_t enough; /* the total at which the call stops waiting, if that is less than all */
	struct range room;
};

/* Gives the address of the copy. */
static bool put_in_room(struct cut *cut, const void *bytes, size_t size, uint64_t *address)
{
	if (!cut->room.end)
		return true;
	*address = cut->room.start;
	cut->room.start += size;
	return cut->thread->memory.write(cut->thread, *address, bytes, size);
}

static bool cut_count(const struct cut *cut, uint64_t *count)
{
	*count = LESSER(*count, cut->enough);
	if (cut->done >= *count)
		return false;
	*count -= cut->done;
	return true;
}

static bool cut_vector(struct cut *cut, uint64_t *address, uint64_t *count)
{
	struct iovec elements[IOV_MAX], *first = elements;
	uint64_t done = cut->done;

	if (*count > IOV_MAX ||
	    !cut->thread->memory.read(cut->thread, *address, elements, *count * sizeof *first))
		return false;
	for (uint64_t i = 0, left = cut->enough; i < *count; left -= elements[i++].iov_len)
		elements[i].iov_len = LESSER(elements[i].iov_len, left);
	for (; *count > 0 && done >= first->iov_len; first++, --*count)
		done -= first->iov_len;
	if (*count == 0)
		return false;
	*first = (struct iovec){ (char *)first->iov_base + done, first->iov_len - done };
	*count = LESSER(*count, (cut->room.end - cut->room.start) / sizeof *first);
	return put_in_room(cut, first, *count * sizeof *first, address);
}

/*
 * Control data leaves with the first byte, but may arrive with any. A piece would lose it, since
 * the kernel has written over the size of the buffer.
 */
static bool cut_message(struct cut *cut, uint64_t *address)
{
	struct msghdr whole;

	if (!cut->thread->memory.read(cut->thread, *address, &whole, sizeof whole) ||
	    (cut->call->io.way == WAY_RECEIVES && whole.msg_control))
		return false;

	uint64_t vector = (uintptr_t)whole.msg_iov, count = whole.msg_iovlen;
	uint64_t kept = cut->room.end ? sizeof whole : 0;
	cut->room.end -= kept;
	if (!cut_vector(cut, &vector, &count))
		return false;
	cut->room.end += kept;

	struct msghdr rest = { .msg_iov = (struct iovec *)(uintptr_t)vector, .msg_iovlen = count };
	return put_in_room(cut, &rest, sizeof rest, address);
}

/* On a stream, the last message that sendmmsg counts can itself be incomplete. */
static bool is_last_message_whole(const struct cut *cut, uint64_t next_message)
{
	struct mmsghdr last;

	if (!cut->thread->memory.read(cut->thread, next_message - sizeof last, &last, sizeof last))
		return false;

	struct cut of_last = { .thread = cut->thread, .done = last.msg_len, .enough = UINT64_MAX };
	uint64_t vector = (uintptr_t)last.msg_hdr.msg_iov, count = last.msg_hdr.msg_iovlen;
	return !cut_vector(&of_last, &vector, &count);
}

/* recvmmsg writes the time that is left into its timeout. */
static bool has_time_left(const struct cut *cut, uint64_t timeout)
{
	struct timespec left;

	return !cut->thread->memory.read(cut->thread, timeout, &left, sizeof left) || left.tv_sec ||
	       left.tv_nsec;
}

static bool cut_messages(const struct cut *cut, uint64_t *arguments)
{
	arguments[1] += cut->done * sizeof(struct mmsghdr);
	arguments[2] = LESSER((uint32_t)arguments[2], UIO_MAXIOV);
	return cut_count(cut, &arguments[2]) &&
	       (cut->call->io.way == WAY_SENDS ? is_last_message_whole(cut, arguments[1])
					       : has_time_left(cut, arguments[4]));
}

/* io_uring_enter waits only if it has submitted all, and then returns their number regardless. */
static bool cut_submissions(const struct cut *cut, uint64_t *arguments)
{
	bool has_waited = cut->done == (uint32_t)arguments[1] && (uint32_t)arguments[2] > 0 &&
			  (arguments[3] & URING_WAITS);

	arguments[1] = 0;
	return has_waited;
}

static bool cut_piece(struct cut *cut, struct syscall_request *piece)
{
	uint64_t *wanted = &piece->arguments[cut->call->io.argument];

	switch (cut->call->io.form) {
	case IO_BUFFER:
		wanted[0] += cut->done;
		return cut_count(cut, &wanted[1]);
	case IO_VECTOR:
		return cut_vector(cut, &wanted[0], &wanted[1]);
	case IO_MESSAGE:
		return cut_message(cut, wanted);
	case IO_COPY:
		if (piece->number == SYS_splice) /* which ends when its pipe runs empty */
			piece->arguments[5] |= SPLICE_F_NONBLOCK;
		return cut_count(cut, wanted);
	case IO_MESSAGES:
		return cut_messages(cut, piece->arguments);
	case IO_EVENTS:
		wanted[2] += cut->done * sizeof(struct io_event);
		return cut_count(cut, &wanted[0]) && cut_count(cut, &wanted[1]);
	case IO_SUBMISSIONS:
		return cut_submissions(cut, piece->arguments);
	default:
		return false;
	}
}

static int flags_of(const struct unrestartable_call *call, const struct syscall_request *whole)
{
	return call->io.flags ? (int)whole->arguments[call->io.flags] : 0;
}

bool short_io_starts_over(const struct syscall_request *whole)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(whole->number);

	return call->io.way == WAY_RECEIVES && call->io.form != IO_MESSAGES &&
	       (flags_of(call, whole) & MSG_PEEK);
}

bool short_io_next_piece(struct thread *thread, struct range room, struct syscall_request *piece)
{
	const struct syscall_state *call = &thread->call;
	struct cut cut = { thread, syscall_find_unrestartable(call->request.number),
			   (uint64_t)call->short_io.done, call->short_io.enough, room };

	*piece = call->request;
	return short_io_starts_over(piece) || cut_piece(&cut, piece);
}

bool short_io_has_more(struct thread *thread, const struct syscall_request *whole, int64_t done)
{
	struct cut cut = {
		thread, syscall_find_unrestartable(whole->number), (uint64_t)done, UINT64_MAX, { 0 }
	};
	struct syscall_request piece = *whole;

	return cut.call && done < LARGEST_IO &&
	       done >= (cut.call->io.form == IO_SUBMISSIONS ? 0 : 1) && cut_piece(&cut, &piece);
}

size_t short_io_room_needed(const struct syscall_request *whole)
{
	enum io_form form = syscall_find_unrestartable(whole->number)->io.form;

	if (form != IO_VECTOR && form != IO_MESSAGE)
		return 0;
	return IOV_MAX * sizeof(struct iovec) + sizeof(struct msghdr);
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
 * Whether the call may return less than all, once it has what the file's low-water mark asks for.
 */
static bool takes_what_there_is(const struct unrestartable_call *call,
				const struct syscall_request *whole)
{
	return call->io.way == WAY_READS ||
	       (call->io.way == WAY_RECEIVES && call->io.form != IO_MESSAGES &&
		!(flags_of(call, whole) & MSG_WAITALL));
}

static bool flags_let_it_wait(const struct unrestartable_call *call,
			      const struct syscall_request *whole)
{
	int plain = 0;

	if (call->io.way == WAY_RECEIVES || call->io.way == WAY_SENDS)
		plain = MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_CMSG_CLOEXEC |
			MSG_TRUNC | MSG_DONTROUTE | MSG_CONFIRM;
	if (short_io_starts_over(whole))
		plain |= MSG_PEEK;
	return !(flags_of(call, whole) & ~plain);
}

/* A copy into a pipe takes what there is room for, and a write to a disk is not interrupted. */
static bool file_can_wait(const struct unrestartable_call *call, const struct stat *file,
			  bool was_interrupted)
{
	if (call->io.way == WAY_READS)
		return S_ISCHR(file->st_mode) || S_ISSOCK(file->st_mode);
	if (S_ISSOCK(file->st_mode))
		return true;
	if (call->io.form == IO_COPY)
		return was_interrupted && !S_ISFIFO(file->st_mode);
	return S_ISFIFO(file->st_mode) || S_ISCHR(file->st_mode);
}

/* Where /proc does not show the ring, a piece finds out: it returns at once if they are there. */
static bool awaits_completions(const struct thread *thread, const struct syscall_request *whole)
{
	int fd = (int)whole->arguments[0];

	return (whole->arguments[3] & URING_FD_IS_REGISTERED) ||
	       (uint32_t)(task_file_number(thread->tid, fd, "CqTail") -
			  task_file_number(thread->tid, fd, "CqHead")) <
		       (uint32_t)whole->arguments[2];
}

bool short_io_may_wait_for_more(struct thread *thread, const struct syscall_request *whole,
				bool was_interrupted)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(whole->number);
	enum io_form form = call->io.form;
	int fd = (int)whole->arguments[call->io.file];
	struct stat file;

	if (form == IO_SUBMISSIONS)
		return was_interrupted && awaits_completions(thread, whole);
	if (!was_interrupted && (form == IO_EVENTS || form == IO_MESSAGES ||
				 takes_what_there_is(call, whole) || short_io_starts_over(whole)))
		return false;
	if (call->io.way == WAY_NO_FILE)
		return true;
	return flags_let_it_wait(call, whole) && task_file_status(thread->tid, fd, &file) &&
	       file_can_wait(call, &file, was_interrupted) &&
	       (is_endless(&file) || S_ISREG(file.st_mode) ||
		!(task_file_number(thread->tid, fd, "flags") & O_NONBLOCK));
}

uint64_t short_io_enough(struct thread *thread, const struct syscall_request *whole)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(whole->number);
	int fd = (int)whole->arguments[call->io.file];
	struct stat file;

	if (!takes_what_there_is(call, whole) || !task_file_status(thread->tid, fd, &file) ||
	    is_endless(&file))
		return UINT64_MAX;
	return S_ISSOCK(file.st_mode) ? socket_low_water_mark(thread, fd)
				      : terminal_low_water_mark(thread, fd);
}

int short_io_socket(const struct thread *thread, const struct syscall_request *whole)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(whole->number);
	int fd = (int)whole->arguments[call->io.file];
	struct stat file;

	bool has_file = call->io.way != WAY_NO_FILE && task_file_status(thread->tid, fd, &file);
	return has_file && S_ISSOCK(file.st_mode) ? fd : -1;
}
