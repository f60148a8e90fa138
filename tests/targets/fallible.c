/* fallible [filtered]: says what became of some calls that never fail by themselves. */
// build: gcc -O1 -g -fno-optimize-sibling-calls
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { CALLS = 3000 };

int runs;

__attribute__((noinline)) long twice(long n)
{
	__asm__ volatile("nop; nop; nop; nop; nop" ::: "memory");
	runs++;
	return 2 * n;
}

static void filter_calls(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 1, &allow });
}

int main(int argc, char **argv)
{
	struct epoll_event event;
	long (*volatile call)(long) = twice;
	long sum = 0;
	int ends[2];
	char text[9] = "";

	(void)argv;
	if (argc > 1)
		filter_calls();
	if (pipe(ends) < 0)
		return 1;
	for (int i = 0; i < 3; i++)
		printf("%zd ", write(ends[1], &"abcdef"[2 * i], 2));
	close(ends[1]);
	printf("%s\n", read(ends[0], text, 8) < 0 ? "?" : text);
	printf("%d\n", epoll_wait(epoll_create1(0), &event, 1, 0) < 0 ? errno : 0);
	for (int i = 0; i < CALLS; i++)
		sum += call(1);
	printf("%ld %d\n", sum, runs);
	return 0;
}
