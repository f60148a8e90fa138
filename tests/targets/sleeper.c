/*
 * Sleeps in epoll_wait for the given milliseconds (-1: until its input ends), in its only thread
 * or, with a second argument, in one that outlives the first. Prints how that went.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

static int timeout_ms;

__attribute__((noipa)) long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *sleep_once(void *first_thread)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);

	if (first_thread)
		pthread_join(*(pthread_t *)first_thread, NULL);
	epoll_ctl(poller, EPOLL_CTL_ADD, 0, &event);
	dprintf(1, "ready\n");

	long start_ms = now_ms();
	int result = epoll_wait(poller, &event, 1, timeout_ms);
	dprintf(1, "result %d, early %d\n", result, now_ms() - start_ms < timeout_ms);
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t first, second;

	timeout_ms = (int)strtol(argv[1], NULL, 10);
	if (argc == 2)
		return sleep_once(NULL) != NULL;
	first = pthread_self();
	pthread_create(&second, NULL, sleep_once, &first);
	pthread_exit(NULL);
}
