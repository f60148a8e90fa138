/*
 * One thread sleeps in epoll_wait() while the process gets signals that it ignores: SIGCHLD from
 * children of the main thread, or with the argument "outside" SIGWINCH from another process. At the
 * end of its input it tells how often the sleep was cut short.
 */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAUSE_US = 300 };

__attribute__((noipa)) void report(long interruptions)
{
	printf("interrupted %ld times\n", interruptions);
	fflush(stdout);
}

static void *await_end_of_input(void *unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);
	long interruptions = 0;

	epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	puts("ready");
	fflush(stdout);
	while (epoll_wait(poller, &event, 1, -1) < 0)
		interruptions++;
	report(interruptions);
	_exit(0);
}

int main(int argc, char **argv)
{
	int is_from_outside = argc > 1 && strcmp(argv[1], "outside") == 0;
	pid_t self = getpid();
	pthread_t sleeper;

	pthread_create(&sleeper, NULL, await_end_of_input, NULL);
	for (;;) {
		if (fork() == 0) {
			do
				usleep(PAUSE_US);
			while (is_from_outside && getppid() == self && kill(self, SIGWINCH) == 0);
			_exit(0);
		}
		wait(NULL);
	}
}
