/* Threads, a signal and children, each of which musl makes in a way of its own. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, CALLS = 1000 };

static volatile sig_atomic_t signals;

__attribute__((noipa)) long work(long number)
{
	free(malloc(number + 1));
	getppid();
	return number;
}

__attribute__((noipa)) void on_signal(int number)
{
	signals += number == SIGUSR1;
}

static void *worker(void *sum)
{
	for (long i = 0; i < CALLS; i++)
		*(long *)sum += work(i);
	return NULL;
}

static void *sleeper(void *unused)
{
	pause();
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS], cancelled;
	long sums[THREADS] = { 0 }, total = 0;
	int status;

	signal(SIGUSR1, on_signal);
	pthread_create(&cancelled, NULL, sleeper, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, worker, &sums[i]);
	raise(SIGUSR1);
	if (fork() == 0)
		_exit((int)work(7));
	wait(&status);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		total += sums[i];
	}
	pthread_cancel(cancelled);
	pthread_join(cancelled, NULL);
	printf("%ld %d %d %d\n", total, signals, status, system("exit 3"));
	return 0;
}
