/*
 * brief MICROSECONDS: leaves some threads idle, and runs 300 others in turn that spin for so much
 * CPU time each. Then the first thread spins for as long as those did together.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

enum { IDLE_THREADS = 16, BRIEF_THREADS = 300 };

static long life_ns;

static long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(long duration_ns)
{
	for (long end_ns = cpu_ns() + duration_ns; cpu_ns() < end_ns;)
		for (volatile int i = 0; i < 30000; i++)
			continue;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

KEEP void *brief(void *unused)
{
	spin(life_ns);
	return unused;
}

KEEP void lasting(void)
{
	spin(BRIEF_THREADS * life_ns);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	life_ns = argc == 2 ? 1000 * strtol(argv[1], NULL, 10) : 0;
	for (int i = 0; i < IDLE_THREADS; i++)
		pthread_create(&thread, NULL, idle, NULL);
	for (int i = 0; i < BRIEF_THREADS; i++) {
		pthread_create(&thread, NULL, brief, NULL);
		pthread_join(thread, NULL);
	}
	lasting();
	return 0;
}
