// what: SIGSEGV and SIGBUS are sent like any signal, with a value, amid others and amid probes
// build: gcc -O2 -pthread
// attached: yes
// trace: pid$target:a.out:leaf:entry /arg0/ { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 3000
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>

enum { ROUNDS = 1000 };

static sem_t handled;
static volatile long total;

__attribute__((noipa)) long leaf(long counts)
{
	volatile long copy = counts;

	return copy;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	total += leaf(1) * (info->si_code == SI_QUEUE ? info->si_value.sival_int : 0);
	sem_post(&handled);
}

static void *work(void *unused)
{
	for (;;)
		leaf(0);
	return NULL;
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	const int signals[] = { SIGUSR1, SIGSEGV, SIGBUS };
	pthread_t worker;

	sigfillset(&action.sa_mask);
	for (int i = 0; i < 3; i++)
		sigaction(signals[i], &action, NULL);
	sem_init(&handled, 0, 0);
	pthread_create(&worker, NULL, work, NULL);

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 3; i++)
			pthread_sigqueue(worker, signals[i], (union sigval){ round });
		for (int i = 0; i < 3; i++)
			sem_wait(&handled);
	}
	printf("total %ld\n", total);
}
