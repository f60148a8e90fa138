// what: an ignored signal wakes a sleeper, and threads that come back from probes take it first
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry { busy = 1; } pid$target:a.out:nudge:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 300
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

static atomic_int done;
static int ends[2];

__attribute__((noipa)) void leaf(void)
{
	__asm__ volatile("nop");
}

__attribute__((noipa)) void nudge(void)
{
	kill(getpid(), SIGWINCH);
}

static void *hit_probes(void *unused)
{
	while (!done)
		leaf();
	return NULL;
}

static void *send_signals(void *unused)
{
	for (int i = 0; i < 300; i++, usleep(300))
		nudge();
	done = 1;
	close(ends[1]);
	return NULL;
}

int main(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0), interrupted = 0;
	pthread_t thread;

	if (pipe(ends) < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event) < 0)
		return 1;
	for (int i = 0; i < 4; i++)
		pthread_create(&thread, NULL, i < 3 ? hit_probes : send_signals, NULL);
	while (epoll_wait(poller, &event, 1, -1) < 0)
		interrupted++;
	printf("interrupted %d\n", interrupted);
}
