/*
 * legion THREADS: for each line of input, so many threads that all live at once each call
 * step().
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum { STACK_SIZE = 64 << 10, CALLS = 10 };

static sem_t may_go, is_done;

__attribute__((noipa)) long step(long n)
{
	volatile long kept = n;

	return kept * 3;
}

static void *work(void *unused)
{
	for (;;) {
		while (sem_wait(&may_go) < 0)
			continue;
		for (long n = 0; n < CALLS; n++)
			step(n);
		sem_post(&is_done);
	}
	return unused;
}

int main(int argc, char **argv)
{
	int count = argc == 2 ? atoi(argv[1]) : 0;
	pthread_attr_t attributes;
	pthread_t thread;
	char line[16];

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (int i = 0; i < count; i++)
		if (pthread_create(&thread, &attributes, work, NULL) != 0)
			return 1;
	do {
		for (int i = 0; i < count; i++)
			sem_post(&may_go);
		for (int i = 0; i < count; i += sem_wait(&is_done) == 0)
			continue;
		puts("ready");
		fflush(stdout);
	} while (fgets(line, sizeof line, stdin));
	return 0;
}
