// what: SIGTRAP is blocked at every probe, and let in only while the program waits for it
// build: gcc -O2
// trace: pid$target:a.out:leaf:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 18
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

static volatile int handled;

__attribute__((noipa)) void leaf(void)
{
	__asm__ volatile("nop");
}

static void on_trap(int number)
{
	leaf();
	handled++;
}

static int wait_in(int way)
{
	struct epoll_event event;
	sigset_t none;

	sigemptyset(&none);
	if (way == 0)
		return sigsuspend(&none);
	if (way == 1)
		return ppoll(NULL, 0, NULL, &none);
	return epoll_pwait(epoll_create1(0), &event, 1, -1, &none);
}

int main(void)
{
	sigset_t mask;

	signal(SIGTRAP, on_trap);
	sigemptyset(&mask);
	sigaddset(&mask, SIGTRAP);
	sigprocmask(SIG_BLOCK, &mask, NULL);

	for (int round = 0; round < 6; round++) {
		leaf();
		if (round % 2)
			raise(SIGTRAP);
		else
			kill(getpid(), SIGTRAP);
		leaf();
		int failed = wait_in(round / 2) < 0 && errno == EINTR;
		sigprocmask(SIG_BLOCK, NULL, &mask);
		printf("EINTR %d, handled %d, blocked %d\n", failed, handled,
		       sigismember(&mask, SIGTRAP));
	}
}
