/* Calls whose timeouts end them. Prints for each whether it gave what it should, and not early. */
#include <errno.h>
#include <linux/aio_abi.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TIMEOUT_US = 100 * 1000, SIZE = 1 << 20 };

static long began_us;

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* The kernel counts a socket's time in ticks, and may be one short. */
static void report(const char *name, bool is_right)
{
	printf("%s %s\n", name,
	       !is_right                                  ? "wrong"
	       : now_us() - began_us < TIMEOUT_US - 10000 ? "early"
							  : "right");
	began_us = now_us();
}

int main(void)
{
	static char bytes[SIZE];
	struct timeval timeout = { 0, TIMEOUT_US };
	struct timespec length = { 0, TIMEOUT_US * 1000L };
	aio_context_t context = 0;
	struct io_event event;
	int ends[2];

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
	setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
	syscall(SYS_io_setup, 1, &context);
	began_us = now_us();

	report("recv", recv(ends[0], bytes, 1, 0) < 0 && errno == EAGAIN);
	write(ends[1], bytes, 5);
	report("waitall", recv(ends[0], bytes, 10, MSG_WAITALL) == 5);

	ssize_t sent = send(ends[0], bytes, SIZE, 0);
	report("part", sent > 0 && sent < SIZE);
	report("send", send(ends[0], bytes, SIZE, 0) < 0 && errno == EAGAIN);
	report("io_pgetevents",
	       syscall(SYS_io_pgetevents, context, 1, 1, &event, &length, NULL) == 0);
	return 0;
}
