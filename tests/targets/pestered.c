/*
 * pestered SOURCE [main]: one thread sleeps in epoll_wait(), and one in recv() with a timeout,
 * while the process gets signals that it ignores. They are SIGCHLD if the source is "children", and
 * SIGWINCH if it is "outside". With "main", it is the first thread that polls. At the end of its
 * input it tells how often a sleep was cut short.
 */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAUSE_US = 300 };

static atomic_long interruptions;

__attribute__((noipa)) void report(void)
{
	printf("interrupted %ld times\n", (long)interruptions);
	fflush(stdout);
}

static void *await_end_of_input(void *unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);

	epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	puts("ready");
	fflush(stdout);
	while (epoll_wait(poller, &event, 1, -1) < 0)
		interruptions++;
	report();
	_exit(0);
}

static void *receive_nothing(void *unused)
{
	struct timeval patience = { .tv_sec = 1000 };
	int ends[2];

	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	for (char byte; recv(ends[0], &byte, 1, 0) < 0;)
		interruptions++;
	return unused;
}

static void *pester(void *source)
{
	int is_from_outside = strcmp(source, "outside") == 0;

	for (pid_t self = getpid();; wait(NULL)) {
		if (fork() == 0) {
			do
				usleep(PAUSE_US);
			while (is_from_outside && getppid() == self && kill(self, SIGWINCH) == 0);
			_exit(0);
		}
	}
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 2)
		return 2;
	pthread_create(&thread, NULL, receive_nothing, NULL);
	pthread_create(&thread, NULL, argc > 2 ? pester : await_end_of_input, argv[1]);
	(argc > 2 ? await_end_of_input : pester)(argv[1]);
}
