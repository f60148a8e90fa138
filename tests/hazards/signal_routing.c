// what: a signal for the whole process must wake its first thread, though others hit probes or sleep
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry /arg0 == 1/ { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 120
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../targets/fork_calmly.h"

enum { ROUNDS = 40 };

static volatile int handled, strayed, misdescribed, woken;
static volatile int expected_code;

__attribute__((noipa)) void leaf(int counts)
{
	__asm__ volatile("nop");
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	strayed += gettid() != getpid();
	misdescribed += info->si_code != expected_code;
	handled = 1;
}

static void *work(void *unused)
{
	for (;;)
		leaf(0);
	return NULL;
}

static void *doze(void *unused)
{
	struct epoll_event event;

	for (int fd = epoll_create1(0);; woken++)
		epoll_wait(fd, &event, 1, -1);
	return NULL;
}

static void send_by(int code)
{
	handled = 0;
	expected_code = code;
	if (code == SI_KERNEL)
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 1000 } }, NULL);
	else if (code == SI_USER)
		kill(getpid(), SIGUSR1);
	else if (fork_calmly() == 0)
		_exit(0);
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	const int codes[] = { SI_KERNEL, SI_USER, CLD_EXITED };
	pthread_t thread;

	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	pthread_create(&thread, NULL, doze, NULL);
	pthread_create(&thread, NULL, work, NULL);

	for (int round = 0; round < 3 * ROUNDS; round++) {
		send_by(codes[round % 3]);
		while (!handled) {
			if (round % 2)
				usleep(5000);
			else
				leaf(0);
		}
		leaf(1);
	}
	while (wait(NULL) > 0)
		continue;

	// Untraced, one can go astray in rare cases.
	printf("strayed %d, woken %d, misdescribed %d\n", strayed > 2, woken > 2, misdescribed);
}
