// what: threads sleep in calls that fail with EINTR after any stop, while another loads and hits probes
// build: gcc -O2 -pthread
// lib: -O2
// flags: -Z
// attached: yes
// trace: pid$target:libblocking_calls.so:plugin_fn:entry, pid$target:libblocking_calls.so:plugin_fn:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 500
// expect: return 500
#ifdef LIB

long plugin_fn(long n)
{
	volatile long copy = n; // Makes the function long enough for a jump patch.
	return copy + 1;
}

#else

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static int pair[2];
static sigset_t wakeup;

// Each sleeper makes its call once and returns the outcome; none retries.
static void *in_epoll_wait(void *unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);
	epoll_ctl(poller, EPOLL_CTL_ADD, pair[0], &event);
	return epoll_wait(poller, &event, 1, -1) == 1 ? "woken" : "failed";
}

static void *in_sigwaitinfo(void *unused)
{
	return sigwaitinfo(&wakeup, NULL) == SIGUSR1 ? "woken" : "failed";
}

static void *in_timed_recv(void *unused)
{
	char byte;
	struct timeval limit = { .tv_sec = 100 };
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
	return recv(pair[0], &byte, 1, MSG_PEEK) == 1 ? "woken" : "failed";
}

int main(void)
{
	void *(*sleepers[])(void *) = { in_epoll_wait, in_sigwaitinfo, in_timed_recv };
	pthread_t threads[3];
	sigemptyset(&wakeup);
	sigaddset(&wakeup, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &wakeup, NULL);
	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, sleepers[i], NULL);
	usleep(200 * 1000);

	void *library = dlopen("./libblocking_calls.so", RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	long (*plugin_fn)(long) = dlsym(library, "plugin_fn"), calls = 0;
	while (calls < 500)
		calls = plugin_fn(calls);

	send(pair[1], "x", 1, 0);
	kill(getpid(), SIGUSR1);
	for (int i = 0; i < 3; i++) {
		void *outcome;
		pthread_join(threads[i], &outcome);
		printf("sleeper %d %s\n", i, (char *)outcome);
	}
	puts("done");
}

#endif
