// Sleeps until its input ends, while another thread is nearly always inside vfork.
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void *make_children(void *unused)
{
	for (;; wait(NULL)) {
		if (vfork() == 0) {
			syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 50000000 }, NULL);
			_exit(0);
		}
	}
	return unused;
}

int main(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = epoll_create1(0);
	pthread_t thread;

	epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	pthread_create(&thread, NULL, make_children, NULL);
	dprintf(1, "ready\n");
	dprintf(1, "result %d\n", epoll_wait(poller, &event, 1, -1));
}
