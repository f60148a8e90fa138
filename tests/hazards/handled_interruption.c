// what: a handler must make a sleeping call fail, though an ignored signal follows it or syscall() made it
// build: gcc -O2
// attached: yes
// trace: pid$target:a.out:sleeper:entry, pid$target:a.out:sleeper:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 20
// expect: return 20
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

// The second signal is blocked until the handler returns, and stops a traced thread right there.
static void on_first(int signal)
{
	(void)signal;
	raise(SIGWINCH);
}

// Each call lets in a signal that is already pending.
__attribute__((noipa)) int sleeper(int poller, int by_number)
{
	struct epoll_event event;
	sigset_t none;

	sigemptyset(&none);
	raise(SIGUSR1);
	if (by_number)
		return syscall(SYS_ppoll, NULL, 0, &(struct timespec){ .tv_sec = 2 }, &none, 8);
	return epoll_pwait(poller, &event, 1, 2000, &none);
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_first };
	int poller = epoll_create1(0), interrupted = 0;
	sigset_t first;

	sigaddset(&action.sa_mask, SIGWINCH);
	sigaction(SIGUSR1, &action, NULL);
	sigemptyset(&first);
	sigaddset(&first, SIGUSR1);
	sigprocmask(SIG_BLOCK, &first, NULL);
	for (int i = 0; i < 20; i++)
		interrupted += sleeper(poller, i % 2) < 0 && errno == EINTR;
	printf("interrupted %d\n", interrupted);
}
