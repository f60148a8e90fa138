/*
 * repeat KIND COUNT [THREADS]: each thread does one kind of thing COUNT times, more than ten
 * frames deep. It prints the wall time of one repetition, which leaves out a tracer's start-up.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measured.h"
#include "trap.h"

enum { DEPTH = 10, MOST_THREADS = 64, CALLS_PER_RARE_ONE = 1000 };

struct job {
	void (*loop)(long count);
	long count;
};

static const char *const colours[] = { "red", "green", "blue", "yellow" };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* --- What is probed, besides step() --- */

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

/* It ends in a tail call. */
KEEP long hand_over(long number, const char *colour)
{
	return step(number * 1000 + 1000, colour);
}

KEEP long rarely(long number)
{
	return step(number, colours[0]) + 1;
}

/* --- The kinds --- */

static void calls(long count)
{
	for (long i = 0; i < count; i++)
		step(i, colours[i % 4]);
}

static void traps(long count)
{
	for (long i = 0; i < count; i++)
		trapping_step(i, colours[i % 4]);
}

static void empty_calls(long count)
{
	for (long i = 0; i < count; i++)
		empty();
}

static void tail_calls(long count)
{
	for (long i = 0; i < count; i++)
		hand_over(i, colours[i % 4]);
}

static void two_callers(long count)
{
	for (long i = 0; i < count; i += CALLS_PER_RARE_ONE) {
		rarely(i);
		calls(CALLS_PER_RARE_ONE - 1);
	}
}

static void library_calls(long count)
{
	unsigned seed = 1;

	for (long i = 0; i < count; i++)
		rand_r(&seed);
}

static void locks(long count)
{
	for (long i = 0; i < count; i++) {
		pthread_mutex_lock(&mutex);
		step(i, colours[i % 4]);
		pthread_mutex_unlock(&mutex);
	}
}

static void syscalls(long count)
{
	for (long i = 0; i < count; i++)
		getppid();
}

/* An event loop that always has something to do. */
static void events(long count)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);

	if (epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(1, 0), &event) != 0)
		abort();
	for (long i = 0; i < count; i++)
		if (epoll_wait(poller, &event, 1, 1000) != 1)
			abort();
}

/* System calls with a path, flags, a struct and a buffer to show. */
static void files(long count)
{
	struct stat status;
	char bytes[64];

	for (long i = 0; i < count; i++) {
		int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);

		if (fstat(fd, &status) != 0 || read(fd, bytes, sizeof bytes) < 0)
			abort();
		close(fd);
	}
}

static const struct {
	const char *name;
	void (*loop)(long count);
} kinds[] = {
	{ "calls", calls },     { "traps", traps },         { "empty", empty_calls },
	{ "tail", tail_calls }, { "callers", two_callers }, { "library", library_calls },
	{ "locks", locks },     { "syscalls", syscalls },   { "events", events },
	{ "files", files },
};

/* --- Running one --- */

KEEP void descend(const struct job *job, int depth)
{
	if (depth > 1)
		descend(job, depth - 1);
	else
		job->loop(job->count);
	__asm__ volatile(""); /* or those would be tail calls */
}

static void *run(void *job)
{
	descend(job, DEPTH);
	return NULL;
}

int main(int argc, char **argv)
{
	struct job job = { .count = argc > 2 ? strtol(argv[2], NULL, 10) : 0 };
	long others = argc > 3 ? strtol(argv[3], NULL, 10) - 1 : 0;
	pthread_t threads[MOST_THREADS];

	for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof *kinds; i++)
		if (strcmp(argv[1], kinds[i].name) == 0)
			job.loop = kinds[i].loop;
	if (!job.loop || job.count <= 0 || others < 0 || others >= MOST_THREADS) {
		fputs("usage: repeat KIND COUNT [THREADS]\n", stderr);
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
