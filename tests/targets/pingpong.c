/*
 * pingpong STEPS MS: two threads pass a byte back and forth through pipes, for so much CPU time.
 * Each calls burn(), for so many steps, before it passes the byte on. It prints the percentage
 * of the time that went to burn().
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2];
static unsigned long steps;
static long burning_ns; /* the threads take turns */

__attribute__((noipa)) void burn(void)
{
	for (unsigned long i = 0, x = 3; i < steps; i++) {
		x *= x;
		__asm__ volatile("" : "+r"(x));
	}
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The CPU clock takes a system call. So a call that has lost its CPU counts as the one before. */
static void time_burn(void)
{
	static long last_ns = 1000000;
	long start_ns = now_ns();

	burn();

	long took_ns = now_ns() - start_ns;
	last_ns = took_ns < 3 * last_ns ? took_ns : last_ns;
	burning_ns += last_ns;
}

static void *answer(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1;) {
		time_burn();
		if (write(back[1], &byte, 1) != 1)
			break;
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t partner;
	char byte = 0;

	if (argc != 3 || pipe(there) != 0 || pipe(back) != 0)
		return 2;
	steps = strtoul(argv[1], NULL, 10);
	pthread_create(&partner, NULL, answer, NULL);
	while (clock() < strtol(argv[2], NULL, 10) * (CLOCKS_PER_SEC / 1000)) {
		for (int i = 0; i < 100; i++) {
			time_burn();
			if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
				return 1;
		}
	}
	printf("burn has %ld%%\n", burning_ns / (clock() * (10000000 / CLOCKS_PER_SEC)));
	return 0;
}
