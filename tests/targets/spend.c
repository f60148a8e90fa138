/*
 * spend cpu: 300 ms of CPU time in heavy() and 100 ms in light(), while another thread sleeps.
 * spend wall: 100 ms of CPU time in light(), then 300 ms asleep in doze().
 * spend calls: 2000 calls of nothing(), inside many_calls().
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static inline __attribute__((always_inline)) void burn(long ms)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 200000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

KEEP void heavy(void)
{
	burn(300);
}

KEEP void light(void)
{
	burn(100);
}

KEEP void doze(void)
{
	struct epoll_event event;

	printf("epoll_wait gave %d\n", epoll_wait(epoll_create1(0), &event, 1, 300));
	(void)fflush(stdout);
}

KEEP void nothing(void)
{
	__asm__ volatile("nop");
}

KEEP void many_calls(void)
{
	for (volatile int i = 0; i < 2000; i++)
		nothing();
}

/* Each time that it is woken, it has to go back to sleep. A few stops come of its own calls. */
static void *sleeper(void *pipe_ends)
{
	enum { FEW = 40, THREAD_USAGE = 1 };
	struct rusage usage;
	char byte = 0;

	if (read(*(int *)pipe_ends, &byte, 1) == 0 && getrusage(THREAD_USAGE, &usage) == 0)
		puts(usage.ru_nvcsw < FEW ? "undisturbed" : "woken");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int ends[2];

	if (argc != 2 || pipe(ends) != 0)
		return 2;
	if (strcmp(argv[1], "cpu") == 0) {
		pthread_create(&thread, NULL, sleeper, ends);
		heavy();
		light();
		close(ends[1]);
		pthread_join(thread, NULL);
	} else if (strcmp(argv[1], "wall") == 0) {
		light();
		doze();
	} else {
		many_calls();
	}
	return 0;
}
