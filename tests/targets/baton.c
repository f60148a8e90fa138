/* Sleeps in epoll_wait() until its input closes. Each other thread makes the next, and exits. */
// build: gcc -O2 -pthread
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

static void *pass_on(void *unused)
{
	pthread_t next;

	usleep(100);
	pthread_create(&next, NULL, pass_on, NULL);
	pthread_detach(next);
	return NULL;
}

int main(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(EPOLL_CLOEXEC);

	epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	pass_on(NULL);
	puts("ready");
	fflush(stdout);
	_exit(epoll_wait(poller, &event, 1, -1) != 1);
}
