/*
 * assorted THREADS CALLS: each thread calls outer(thread, n, label) for n from 0, and makes a
 * system call now and then. One label in a hundred is a bad pointer.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 16 };

static long calls;

__attribute__((noipa)) long inner(long thread, long n)
{
	volatile long square = n * n;

	return square % 1000 + thread;
}

__attribute__((noipa)) long outer(long thread, long n, const char *label)
{
	volatile long result = inner(thread, n);

	if (n % 50 == 0)
		getppid();
	return result;
}

static void *run(void *thread)
{
	static const char *const labels[] = { "one", "two", "a much longer label than the others" };

	for (long n = 0; n < calls; n++)
		outer((long)thread, n, n % 100 == 99 ? (const char *)16 : labels[n % 3]);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST_THREADS];
	long count = argc == 3 ? atol(argv[1]) : 0;

	if (count < 1 || count > MOST_THREADS)
		return 2;
	calls = atol(argv[2]);
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, run, (void *)i);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
