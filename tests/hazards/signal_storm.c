// what: queued signals land during step-overs, and their handler enters the same probed function
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 5000
// expect: return 5000
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

enum { SIGNALS = 1000, CALLS_PER_SIGNAL = 4 };

static pthread_t victim;
static atomic_long progress, handled, garbled;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n; // Makes the function long enough for a jump patch.
	return copy + 1;
}

// Every signal must arrive once, in order, with its siginfo.
static void on_signal(int signo, siginfo_t *info, void *context)
{
	garbled += info->si_code != SI_QUEUE || info->si_value.sival_int != handled;
	handled = leaf(handled);
}

// Keeps pace with the victim, so that the signals spread over its whole run.
static void *sender(void *unused)
{
	for (int i = 0; i < SIGNALS; i++)
		while (progress < i * CALLS_PER_SIGNAL ||
		       pthread_sigqueue(victim, SIGRTMIN, (union sigval){ .sival_int = i }) != 0)
			sched_yield();
	return unused;
}

int main(void)
{
	pthread_t thread;
	sigaction(SIGRTMIN,
		  &(struct sigaction){ .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO }, NULL);
	victim = pthread_self();
	pthread_create(&thread, NULL, sender, NULL);
	while (progress < SIGNALS * CALLS_PER_SIGNAL)
		progress = leaf(progress);
	pthread_join(thread, NULL);
	sched_yield(); // Whatever is still queued arrives on the way out of the kernel.
	printf("progress %ld handled %ld garbled %ld\n", (long)progress, (long)handled,
	       (long)garbled);
	puts("done");
}
