/*
 * crowd THREADS COUNT: while all the threads exist, each in turn calls step() COUNT times, with
 * numbers that no other uses. It prints the time of one call, and the bytes that were resident.
 * Beforehand each thread makes one call that is not timed, in which a tracer can take it on.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measured.h"

enum { STACK_SIZE = 128 << 10 };

static pthread_barrier_t everyone;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static long count, calls;
static int64_t took_ns;

static void *take_part(void *unused)
{
	step(0, "red");
	pthread_barrier_wait(&everyone);

	pthread_mutex_lock(&turn);
	long first = calls;
	int64_t start_ns = now_ns();
	for (long i = first; i < first + count; i++)
		step(i, "red");
	took_ns += now_ns() - start_ns;
	calls += count;
	pthread_mutex_unlock(&turn);

	pthread_barrier_wait(&everyone);
	pause();
	return unused;
}

static long resident_bytes(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = 0;

	while (status && fgets(line, sizeof line, status))
		if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
			kib = strtol(line + strlen("VmRSS:"), NULL, 10);
	if (!status || fclose(status) != 0)
		abort();
	return kib * 1024;
}

int main(int argc, char **argv)
{
	long threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
	pthread_attr_t attributes;
	pthread_t thread;

	count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (threads <= 0 || count <= 0) {
		fputs("usage: crowd THREADS COUNT\n", stderr);
		return 2;
	}

	pthread_barrier_init(&everyone, NULL, (unsigned)threads + 1);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (long i = 0; i < threads; i++)
		if (pthread_create(&thread, &attributes, take_part, NULL) != 0) {
			fprintf(stderr, "crowd: no room for thread %ld\n", i + 1);
			return 1;
		}
	pthread_barrier_wait(&everyone); /* all exist */
	pthread_barrier_wait(&everyone); /* all have had their turn */
	printf("took %.2f resident %ld\n", (double)took_ns / (double)calls, resident_bytes());
	return 0;
}
