/*
 * shares WORK MS: calls burn() and then does the work, over and over, for so much CPU time. It
 * prints the percentage of that time that went to burn().
 *
 *	nap	sleeps, and so has to wait for a CPU after each round
 *	wake	wakes a thread, which may take its CPU
 *	call	spends time in a system call
 *	map	spends tens of milliseconds in two
 *	poll	spends time in calls that a kernel which does not preempt itself never breaks off
 *	fault	spends time in page faults
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

enum { PAGE = 4096, AREA = 128 * PAGE, LARGE_AREA = 25000 * PAGE, MOST_POLLED = 20000 };

static int bell[2];
static char *area;

static long cpu_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

KEEP void burn(void)
{
	for (volatile int i = 0; i < 800000; i++)
		continue;
}

static void *listen_for_bell(void *unused)
{
	for (char byte; read(bell[0], &byte, 1) == 1;)
		continue;
	return unused;
}

static int poll_many(void)
{
	static struct pollfd copies[MOST_POLLED];
	static struct rlimit files;

	if (!files.rlim_max && getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max < MOST_POLLED ? files.rlim_max : MOST_POLLED;
		setrlimit(RLIMIT_NOFILE, &files);
		for (size_t i = 0; i < files.rlim_cur; i++)
			copies[i] = (struct pollfd){ .fd = bell[1], .events = POLLOUT };
	}
	return poll(copies, files.rlim_cur, 0);
}

KEEP int work(const char *kind)
{
	static int source;

	if (strcmp(kind, "nap") == 0)
		return usleep(300);
	if (strcmp(kind, "wake") == 0)
		return (int)write(bell[1], "", 1);
	if (strcmp(kind, "call") == 0) {
		source = source ?: open("/dev/urandom", O_RDONLY);
		return (int)read(source, area, AREA / 4);
	}
	if (strcmp(kind, "poll") == 0)
		return poll_many();
	if (strcmp(kind, "map") == 0)
		return munmap(mmap(NULL, LARGE_AREA, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
			      LARGE_AREA);
	for (size_t i = 0; i < AREA; i += PAGE)
		area[i] = 1;
	return madvise(area, AREA, MADV_DONTNEED);
}

int main(int argc, char **argv)
{
	long burning_ns = 0, start_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
	pthread_t listener;

	if (argc != 3 || pipe(bell) != 0)
		return 2;
	area = mmap(NULL, AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_create(&listener, NULL, listen_for_bell, NULL);
	while (cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns < strtol(argv[2], NULL, 10) * 1000000) {
		long before_ns = cpu_ns(CLOCK_THREAD_CPUTIME_ID);

		burn();
		burning_ns += cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
		if (work(argv[1]) < 0)
			return 1;
	}

	long total_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns;
	printf("burn has %ld%% of %ld ms\n", 100 * burning_ns / total_ns, total_ns / 1000000);
	return 0;
}
