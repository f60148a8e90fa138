/* workers --threads N --calls M: each of N threads calls work() M times. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 1000 };

static long calls;

__attribute__((noipa)) long work(long n)
{
	return n + 1;
}

static void *run(void *unused)
{
	long done = 0;

	while (done < calls)
		done = work(done);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST_THREADS];
	int count = argc == 5 ? atoi(argv[2]) : 0;

	if (count < 1 || count > MOST_THREADS)
		return 2;
	calls = atol(argv[4]);
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, run, NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%d threads made %ld calls each\n", count, calls);
	return 0;
}
