// what: a signal with a handler still interrupts a sleeping call, or restarts it, as it was set to
// build: gcc -O2
// attached: yes
// trace: syscall::epoll_pwait:return { @[errno] = count(); } pid$target:libc:read: { busy = 1; }
// trace: END { printa("errno %d %@d\n", @); }
// expect: errno 4 2
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <unistd.h>

static int ends[2];
static volatile int feeds;

static void on_alarm(int number)
{
	if (feeds && write(ends[1], "x", 1) == 1)
		feeds = 0;
}

static void report(long result)
{
	dprintf(1, "result %ld, errno %d\n", result, result < 0 ? errno : 0);
}

int main(void)
{
	struct itimerval often = { { 0, 30000 }, { 0, 30000 } };
	struct epoll_event event;
	char byte;

	if (pipe(ends) < 0)
		return 1;
	for (int restarts = 0; restarts <= 1; restarts++) {
		struct sigaction action = { .sa_handler = on_alarm,
					    .sa_flags = restarts ? SA_RESTART : 0 };

		sigaction(SIGALRM, &action, NULL);
		setitimer(ITIMER_REAL, &often, NULL);
		report(epoll_pwait(epoll_create1(0), &event, 1, -1, NULL));
		feeds = restarts;
		report(read(ends[0], &byte, 1));
	}
}
