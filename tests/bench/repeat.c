/*
 * repeat calls|traps|empty|syscalls COUNT [THREADS]: each thread does one thing COUNT times, ten
 * frames deep. It prints the wall time of one repetition, which leaves out a tracer's start-up.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "trap.h"

#if __has_attribute(noipa)
#define KEEP __attribute__((noipa))
#else
#define KEEP __attribute__((noinline))
#endif

enum { DEPTH = 10, MOST_THREADS = 64 };

struct job {
	const char *kind;
	long count;
};

/* Long enough for any tracer to patch, and with no store that two threads would share. */
KEEP long step(long number, const char *colour)
{
	volatile long scaled = number * 7;

	return scaled ^ *colour;
}

/* step() with its probe built in, for a tracer that plants none. */
KEEP long trapping_step(long number, const char *colour)
{
	__asm__ volatile(TRAP);
	return step(number, colour);
}

/* It takes no time to speak of, but has room for a jump at its entry and another at its exit. */
KEEP void empty(void)
{
	volatile int stored;

	stored = 1;
	stored = 2;
	(void)stored;
}

KEEP long descend(const struct job *job, int depth)
{
	static const char *const colours[] = { "red", "green", "blue", "yellow" };
	volatile long total = 0;

	if (depth > 1)
		total = descend(job, depth - 1);
	else if (strcmp(job->kind, "calls") == 0)
		for (long i = 0; i < job->count; i++)
			total = step(i, colours[i % 4]);
	else if (strcmp(job->kind, "traps") == 0)
		for (long i = 0; i < job->count; i++)
			total = trapping_step(i, colours[i % 4]);
	else if (strcmp(job->kind, "empty") == 0)
		for (long i = 0; i < job->count; i++)
			empty();
	else
		for (long i = 0; i < job->count; i++)
			total = getppid();
	return total;
}

static void *run(void *job)
{
	descend(job, DEPTH);
	return NULL;
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int main(int argc, char **argv)
{
	struct job job = { argv[argc > 1], argc > 2 ? strtol(argv[2], NULL, 10) : 0 };
	long others = argc > 3 ? strtol(argv[3], NULL, 10) - 1 : 0;
	pthread_t threads[MOST_THREADS];

	if (job.count <= 0 || others < 0 || others >= MOST_THREADS) {
		fputs("usage: repeat calls|traps|empty|syscalls COUNT [THREADS]\n", stderr);
		return 2;
	}

	int64_t start_ns = now_ns();
	for (long i = 0; i < others; i++)
		if (pthread_create(&threads[i], NULL, run, &job) != 0)
			abort();
	run(&job);
	for (long i = 0; i < others; i++)
		pthread_join(threads[i], NULL);
	printf("took %.2f\n", (double)(now_ns() - start_ns) / (double)job.count);
	return 0;
}
