// what: one thread is sent SIGTRAP over and over, while others hit probes with it blocked
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry { @[arg1] = count(); }
// trace: END { printa("%d %@d\n", @); }
// expect: 0 3000
// expect: 1 6000
// expect: 2 500
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

enum { CALLS = 3000, SIGNALS = 500 };

static atomic_long handled, lost_masks;

__attribute__((noipa)) long leaf(long n, long caller)
{
	volatile long copy = n;

	return copy + 1;
}

static void on_trap(int number)
{
	handled = leaf(handled, 2);
}

static void *work_blocked(void *unused)
{
	sigset_t set;

	sigfillset(&set);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	for (long n = 0; n < CALLS;)
		n = leaf(n, 1);
	pthread_sigmask(SIG_BLOCK, NULL, &set);
	lost_masks += !sigismember(&set, SIGTRAP);
	return NULL;
}

static void *work_and_take_signals(void *unused)
{
	for (long n = 0; n < CALLS;)
		n = leaf(n, 0);
	while (handled < SIGNALS)
		sched_yield();
	return NULL;
}

int main(void)
{
	pthread_t victim, others[2];

	signal(SIGTRAP, on_trap);
	pthread_create(&victim, NULL, work_and_take_signals, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&others[i], NULL, work_blocked, NULL);
	for (long sent = 0; sent < SIGNALS; sent++) {
		pthread_kill(victim, SIGTRAP);
		while (handled == sent)
			sched_yield();
	}
	pthread_join(victim, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(others[i], NULL);
	printf("handled %ld, masks lost %ld\n", (long)handled, (long)lost_masks);
}
