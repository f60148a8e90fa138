/*
 * usurper WHOSE: a thread runs exec as soon as it sees that another is traced, which is "main" or
 * "idler". The new program has two threads. It says "replaced", and ends with its input.
 */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static atomic_int idler;

static void *idle(void *unused)
{
	for (idler = gettid();;)
		pause();
}

static int is_traced(int tid)
{
	char path[64], status[4096] = "";

	snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);

	int file = open(path, O_RDONLY);
	ssize_t size = read(file, status, sizeof status - 1);
	close(file);
	return size > 0 && !strstr(status, "TracerPid:\t0");
}

static void *usurp(void *whose)
{
	puts("ready");
	fflush(stdout);
	while (!is_traced(strcmp(whose, "main") == 0 ? getpid() : idler))
		continue;
	execl("/proc/thread-self/exe", "usurper", NULL);
	_exit(1);
}

int main(int argc, char **argv)
{
	struct epoll_event event;
	pthread_t thread;

	pthread_create(&thread, NULL, idle, NULL);
	if (argc < 2) {
		puts("replaced");
		fflush(stdout);
		return getchar() != EOF;
	}
	pthread_create(&thread, NULL, usurp, argv[1]);
	return epoll_wait(epoll_create1(0), &event, 1, -1);
}
