/*
 * punctual CALLS: passes work() the time, so many times.
 * punctual forbid: forbids itself the cycle counter, says "ready", and does the same for each line
 *                  of its input.
 * punctual signals COUNT: calls work() until a timer has interrupted it so often, and checks where.
 */
// arch: x86_64
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static volatile long signals, astray;

__attribute__((noipa)) long work(long n)
{
	volatile long triple = 3 * n;

	return triple;
}

static int ask_kernel(clockid_t clock, struct timespec *now)
{
	return (int)syscall(SYS_clock_gettime, clock, now);
}

static void pass_times(long calls, int (*read_clock)(clockid_t, struct timespec *))
{
	struct timespec now;

	while (calls-- > 0) {
		read_clock(CLOCK_MONOTONIC, &now);
		work(now.tv_sec * 1000000000 + now.tv_nsec);
	}
}

static int forbid(void)
{
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
		return 1;
	do {
		puts("ready");
		fflush(stdout);
	} while (getchar() != EOF && (pass_times(1000, ask_kernel), 1));
	return 0;
}

static void set_timer(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 300 }, NULL);
}

static void on_timer(int signal, siginfo_t *info, void *context)
{
	const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal;
	astray += labs(registers[REG_RSP] - (long)info) > 1 << 16;
	signals++;
}

static int take_signals(long count)
{
	long calls = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO },
		  NULL);
	for (long seen = 0; seen < count; seen++)
		for (set_timer(); signals == seen; calls++)
			astray += work(calls) != 3 * calls;
	printf("%ld calls, %ld astray\n", calls, astray);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3)
		return take_signals(atol(argv[2]));
	if (strcmp(argv[1], "forbid") == 0)
		return forbid();
	pass_times(atol(argv[1]), clock_gettime);
	return 0;
}
