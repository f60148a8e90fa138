// what: ignored signals, which wake only a traced thread, rain on calls that sleep with a timeout
// build: gcc -O2 -pthread
// attached: yes
// trace: syscall::epoll_pwait:entry, syscall::rt_sigtimedwait:entry, syscall::recvfrom:entry
// trace: { @[probefunc] = count(); } syscall::recvfrom:return { @errno = sum(errno); }
// trace: END { printa("%s %@d\n", @); printa("errno %@d\n", @errno); }
// expect: epoll_pwait 1
// expect: rt_sigtimedwait 1
// expect: recvfrom 1
// expect: errno 11
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { TIMEOUT_MS = 100 };

static pthread_t sleeper;

static void *rain(void *unused)
{
	for (;; usleep(2000))
		pthread_kill(sleeper, SIGWINCH);
	return NULL;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// A call that starts its timeout afresh at each signal never gets here.
static long report(long result, long start_ms)
{
	printf("result %ld, errno %d, early %d\n", result, result < 0 ? errno : 0,
	       now_ms() - start_ms < TIMEOUT_MS - 10);
	return now_ms();
}

int main(void)
{
	struct timeval limit = { .tv_usec = TIMEOUT_MS * 1000L };
	struct timespec timeout = { .tv_nsec = TIMEOUT_MS * 1000000L };
	struct epoll_event event;
	sigset_t none;
	pthread_t thread;
	int pair[2];
	char byte;

	sleeper = pthread_self();
	sigemptyset(&none);
	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
	pthread_create(&thread, NULL, rain, NULL);

	long start_ms = now_ms();
	start_ms = report(epoll_pwait(epoll_create1(0), &event, 1, TIMEOUT_MS, NULL), start_ms);
	start_ms = report(sigtimedwait(&none, NULL, &timeout), start_ms);
	report(recv(pair[0], &byte, 1, 0), start_ms);
}
