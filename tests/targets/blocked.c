/*
 * blocked CALL...: one thread for each named call, which does a part of its work and then sleeps.
 * When the input ends, the first thread lets each finish, and prints whether it did all its work.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SIZE = 1 << 20, FIRST_PART = 1000, PARTS = 256 };

static char data[SIZE];

struct job {
	const char *name;
	void (*open)(int ends[2]); /* the call uses the first, and its peer the second */
	bool (*call)(int fd);
	bool (*finish)(int fd);
	int ends[2];
	pthread_t thread;
};

__attribute__((noipa)) void report(const char *name, bool is_whole)
{
	dprintf(1, "%s %s\n", name, is_whole ? "whole" : "cut");
}

/* --- Files --- */

static void open_pipe(int ends[2])
{
	int made[2];

	pipe(made);
	ends[0] = made[1];
	ends[1] = made[0];
}

static void open_terminal(int ends[2])
{
	struct termios raw = { 0 };

	cfmakeraw(&raw);
	openpty(&ends[1], &ends[0], NULL, &raw, NULL);
}

static void open_stream(int ends[2])
{
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
}

static void open_timed_stream(int ends[2])
{
	struct timeval hour = { 3600, 0 };

	open_stream(ends);
	setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &hour, sizeof hour);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &hour, sizeof hour);
}

static void open_datagrams(int ends[2])
{
	socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
}

/* --- Calls that send --- */

static struct iovec *divide(char *bytes, struct iovec parts[PARTS])
{
	for (size_t i = 0; i < PARTS; i++)
		parts[i] = (struct iovec){ bytes + i * (SIZE / PARTS), SIZE / PARTS };
	parts[0].iov_len -= 7;
	parts[1] = (struct iovec){ bytes + parts[0].iov_len, parts[1].iov_len + 7 };
	return parts;
}

static bool by_write(int fd)
{
	return write(fd, data, SIZE) == SIZE;
}

/* The kernel keeps the registers of the arguments, and inlined calls count on it. */
static bool by_inlined_write(int fd)
{
#ifdef __x86_64__
	long result = SYS_write, file = fd, size = SIZE;
	char *bytes = data;

	__asm__ volatile("syscall"
			 : "+a"(result), "+D"(file), "+S"(bytes), "+d"(size)::"rcx", "r11");
	return result == SIZE && file == fd && bytes == data && size == SIZE;
#else
	register long number __asm__("x8") = SYS_write, result __asm__("x0") = fd;
	register long size __asm__("x2") = SIZE;
	register char *bytes __asm__("x1") = data;

	__asm__ volatile("svc #0" : "+r"(result), "+r"(bytes), "+r"(size), "+r"(number));
	return result == SIZE && bytes == data && size == SIZE && number == SYS_write;
#endif
}

static bool by_writev(int fd)
{
	struct iovec parts[PARTS];

	return writev(fd, divide(data, parts), PARTS) == SIZE;
}

static bool by_pwritev2(int fd)
{
	struct iovec parts[PARTS];

	return pwritev2(fd, divide(data, parts), PARTS, -1, 0) == SIZE;
}

static bool by_send(int fd)
{
	return send(fd, data, SIZE, MSG_NOSIGNAL) == SIZE;
}

static bool by_sendmsg(int fd)
{
	struct iovec parts[PARTS];

	return sendmsg(fd, &(struct msghdr){ .msg_iov = divide(data, parts), .msg_iovlen = PARTS },
		       0) == SIZE;
}

static bool by_sendmmsg(int fd)
{
	struct iovec parts[PARTS];
	struct mmsghdr messages[PARTS] = { 0 };
	size_t sent = 0;

	divide(data, parts);
	for (size_t i = 0; i < PARTS; i++)
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &parts[i], .msg_iovlen = 1 };
	for (int i = sendmmsg(fd, messages, PARTS, 0); i-- > 0;)
		sent += messages[i].msg_len;
	return sent == SIZE;
}

static bool by_sendfile(int fd)
{
	int file = memfd_create("data", 0);
	off_t offset = 0;

	return by_write(file) && sendfile(fd, file, &offset, 2L * SIZE) == SIZE && offset == SIZE;
}

/* It is asked for more than the pipe holds, and must not wait for that. */
static bool by_splice(int fd)
{
	int source[2];

	open_pipe(source);
	return fcntl(source[0], F_SETPIPE_SZ, SIZE) == SIZE && by_write(source[0]) &&
	       splice(source[1], NULL, fd, NULL, 2L * SIZE, 0) == SIZE;
}

static bool drain(int fd)
{
	static char received[SIZE];
	ssize_t done = 0, count = 1;

	for (; done < SIZE && count > 0; done += count)
		count = read(fd, received + done, SIZE - done);
	return done == SIZE && memcmp(received, data, SIZE) == 0;
}

/* --- Calls that receive --- */

static void open_started_stream(int ends[2])
{
	open_timed_stream(ends);
	write(ends[1], data, FIRST_PART);
}

static void open_started_datagrams(int ends[2])
{
	open_datagrams(ends);
	write(ends[1], data, 1);
}

static bool by_recv(int fd)
{
	static char received[SIZE];

	return recv(fd, received, SIZE, MSG_WAITALL) == SIZE && memcmp(received, data, SIZE) == 0;
}

static bool by_recvmsg(int fd)
{
	static char received[SIZE];
	struct iovec parts[PARTS];
	struct msghdr message = { .msg_iov = divide(received, parts), .msg_iovlen = PARTS };

	return recvmsg(fd, &message, MSG_WAITALL) == SIZE && memcmp(received, data, SIZE) == 0;
}

static bool fill(int fd)
{
	return send(fd, data + FIRST_PART, SIZE - FIRST_PART, MSG_NOSIGNAL) == SIZE - FIRST_PART;
}

/* An interruption must not be left behind as the socket's error either. */
static bool by_recvmmsg(int fd)
{
	char bytes[2];
	struct iovec parts[] = { { bytes, 1 }, { bytes + 1, 1 } };
	struct mmsghdr two[] = { { .msg_hdr = { .msg_iov = parts, .msg_iovlen = 1 } },
				 { .msg_hdr = { .msg_iov = parts + 1, .msg_iovlen = 1 } } };

	return recvmmsg(fd, two, 2, 0, NULL) == 2 && memcmp(bytes, data, 2) == 0 &&
	       recv(fd, bytes, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

static bool send_second_byte(int fd)
{
	return send(fd, data + 1, 1, MSG_NOSIGNAL) == 1;
}

/* One poll is ready at once, and the other when the peer has sent. */
static bool by_io_getevents(int fd)
{
	aio_context_t context = 0;
	struct iocb polls[] = {
		{ .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = fd, .aio_buf = POLLOUT },
		{ .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = fd, .aio_buf = POLLIN }
	};
	struct iocb *list[] = { &polls[0], &polls[1] };
	struct io_event events[2];

	return syscall(SYS_io_setup, 2, &context) == 0 &&
	       syscall(SYS_io_submit, context, 2, list) == 2 &&
	       syscall(SYS_io_getevents, context, 2, 2, events, NULL) == 2 &&
	       (events[0].res & POLLOUT) && (events[1].res & POLLIN);
}

static bool by_io_uring_enter(int fd)
{
	const int both = PROT_READ | PROT_WRITE;
	struct io_uring_params layout = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 2, &layout);
	char *queues = mmap(NULL, 4096, both, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry =
		mmap(NULL, sizeof *entry, both, MAP_SHARED, ring, IORING_OFF_SQES);

	if (ring < 0)
		return false;
	*entry = (struct io_uring_sqe){ .opcode = IORING_OP_POLL_ADD,
					.fd = fd,
					.poll_events = POLLIN };
	*(volatile unsigned *)(queues + layout.sq_off.tail) = 1;
	return syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1 &&
	       *(volatile unsigned *)(queues + layout.cq_off.tail) == 1;
}

static struct job jobs[] = {
	{ "pipe", open_pipe, by_write, drain },
	{ "terminal", open_terminal, by_write, drain },
	{ "inlined", open_pipe, by_inlined_write, drain },
	{ "writev", open_pipe, by_writev, drain },
	{ "pwritev2", open_pipe, by_pwritev2, drain },
	{ "send", open_stream, by_send, drain },
	{ "timed", open_timed_stream, by_send, drain },
	{ "sendmsg", open_stream, by_sendmsg, drain },
	{ "sendmmsg", open_datagrams, by_sendmmsg, drain },
	{ "sendfile", open_stream, by_sendfile, drain },
	{ "splice", open_stream, by_splice, drain },
	{ "recv", open_started_stream, by_recv, fill },
	{ "recvmsg", open_started_stream, by_recvmsg, fill },
	{ "recvmmsg", open_started_datagrams, by_recvmmsg, send_second_byte },
	{ "io_getevents", open_stream, by_io_getevents, send_second_byte },
	{ "io_uring_enter", open_stream, by_io_uring_enter, send_second_byte },
};

static void *work(void *argument)
{
	struct job *job = argument;

	if (!job->call(job->ends[0])) {
		report(job->name, false);
		_exit(1);
	}
	return NULL;
}

static struct job *find_job(const char *name)
{
	for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
		if (strcmp(jobs[i].name, name) == 0)
			return &jobs[i];
	abort();
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < SIZE; i++)
		data[i] = (char)(i % 251);
	for (int i = 1; i < argc; i++) {
		struct job *job = find_job(argv[i]);

		job->open(job->ends);
		pthread_create(&job->thread, NULL, work, job);
	}
	dprintf(1, "ready %d\n", getpid());
	while (getchar() != EOF)
		continue;
	for (int i = 1; i < argc; i++) {
		struct job *job = find_job(argv[i]);
		bool has_arrived = job->finish(job->ends[1]);

		pthread_join(job->thread, NULL);
		report(job->name, has_arrived);
	}
	return 0;
}
