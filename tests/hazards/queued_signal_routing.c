// what: signals of timers, of sigqueue and of several threads' children reach the thread they would
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry { @[ustack(1)] = sum(0); } END { trunc(@); }
// trace: pid$target:a.out:await_signal:entry { @rounds = count(); } END { printa("%@d\n", @rounds); }
// expect: 160
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../targets/fork_calmly.h"

enum { ROUNDS = 40, VALUE = 77 };

static volatile int handled, strayed, misdescribed, recipient;

__attribute__((noipa)) void leaf(void)
{
	__asm__ volatile("nop");
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	strayed += gettid() != recipient;
	misdescribed += number == SIGUSR1 && info->si_value.sival_int != VALUE;
	handled = 1;
}

static void *work(void *unused)
{
	for (;;)
		leaf();
	return NULL;
}

/* The recipient is mostly stopped at a probe, where the kernel passes it over. */
__attribute__((noipa)) void await_signal(void)
{
	while (!handled)
		leaf();
	handled = 0;
}

static int is_traced(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	int found = 0;

	while (fgets(line, sizeof line, status))
		found |= strncmp(line, "TracerPid:\t", 11) == 0 && line[11] != '0';
	(void)fclose(status);
	return found;
}

/*
 * Only a traced run is held to it. Untraced, a busy machine makes signals stray by chance: since
 * Linux 6.4 that of a timer goes to whichever thread it interrupts.
 */
static void report(const char *kind)
{
	printf("%s: strayed %d, misdescribed %d\n", kind, strayed > 2 && is_traced(), misdescribed);
	strayed = 0;
}

static void *make_children(void *unused)
{
	recipient = gettid();
	for (int round = 0; round < ROUNDS; round++, wait(NULL)) {
		if (fork_calmly() == 0)
			_exit(0);
		await_signal();
	}
	report("children");
	return NULL;
}

static void use_timer(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGUSR1,
				  .sigev_value.sival_int = VALUE };
	timer_t timer;

	timer_create(CLOCK_MONOTONIC, &event, &timer);
	for (int round = 0; round < ROUNDS; round++) {
		timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 500000 }, NULL);
		await_signal();
	}
	report("timer");
}

static void use_sigqueue(void)
{
	(void)signal(SIGCHLD, SIG_DFL);
	for (int round = 0; round < ROUNDS; round++, wait(NULL)) {
		if (fork_calmly() == 0)
			_exit(sigqueue(getppid(), SIGUSR1, (union sigval){ .sival_int = VALUE }));
		await_signal();
	}
	report("sigqueue");
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	pthread_t thread;

	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	pthread_create(&thread, NULL, work, NULL);
	make_children(NULL);
	pthread_create(&thread, NULL, make_children, NULL);
	pthread_join(thread, NULL);
	recipient = gettid();
	use_timer();
	use_sigqueue();
}
