// what: a thread that an ignored signal has disturbed protects probed code, then waits for another
// build: gcc -O2 -pthread -D_GNU_SOURCE
// trace: pid$target:a.out:work:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 2
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

static int there[2], back[2];

__attribute__((noipa)) long work(long n)
{
	return n + 1;
}

static void *protect(void *unused)
{
	struct epoll_event event = { EPOLLIN };
	uintptr_t page = (uintptr_t)getpagesize();
	int poller = epoll_create1(0);
	char byte;

	epoll_ctl(poller, EPOLL_CTL_ADD, there[0], &event);
	epoll_wait(poller, &event, 1, -1);
	read(there[0], &byte, 1);
	mprotect((void *)((uintptr_t)work & -page), page, PROT_READ | PROT_EXEC);
	write(back[1], &byte, 1);
	read(there[0], &byte, 1);
	return unused;
}

int main(void)
{
	pthread_t thread;
	char byte = 0;

	pipe(there);
	pipe(back);
	pthread_create(&thread, NULL, protect, NULL);
	for (int i = 0; i < 20; i++) {
		usleep(1000);
		kill(getpid(), SIGURG);
	}
	write(there[1], &byte, 1);
	read(back[0], &byte, 1);
	byte = (char)work(byte);
	write(there[1], &byte, 1);
	pthread_join(thread, NULL);
	printf("%ld\n", work(byte));
}
