// what: eight threads hit the same two sites at once; none may slip past while another steps over
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return { @[probename] = count(); }
// trace: pid$target:a.out:leaf:return { @sum = sum(arg1); }
// trace: END { printa("%s %@d\n", @); printa("sum %@d\n", @sum); }
// expect: entry 8000
// expect: return 8000
// expect: sum 8000000
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 8 };

static pthread_barrier_t start;
static atomic_long calls, sum;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n; // Makes the function long enough for a jump patch.
	return 2 * copy + 1;
}

static void *worker(void *unused)
{
	pthread_barrier_wait(&start);
	for (long i = 0; i < 1000; i++, calls++)
		sum += leaf(i);
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];
	pthread_barrier_init(&start, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("calls %ld sum %ld\n", (long)calls, (long)sum);
	puts("done");
}
