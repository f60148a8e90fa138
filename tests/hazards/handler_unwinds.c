// what: a timer's handler unwinds the stack of a hot function, calls it, and sometimes jumps out
// build: gcc -O2
// attached: yes
// trace: pid$target:a.out:leaf:entry /arg0 < 0/ { @ = count(); }
// trace: pid$target:a.out:leaf:return { self->n++; } END { printa("%@d\n", @); }
// expect: 300
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { ROUNDS = 300, DEEPEST = 32 };

static sigjmp_buf loop;
static volatile int rounds, strange;
static void *outermost;

__attribute__((noipa)) long leaf(long n)
{
	volatile long next = n + 1;

	return next;
}

static void *last_frame(void)
{
	void *frames[DEEPEST];
	int count = backtrace(frames, DEEPEST);
	Dl_info info;

	for (int i = 0; i < count; i++)
		strange += !dladdr(frames[i], &info);
	return frames[count - 1];
}

static void on_timer(int signal)
{
	strange += last_frame() != outermost;
	strange += leaf(-1) != 0;
	if (++rounds % 3 == 0)
		siglongjmp(loop, 1);
}

int main(void)
{
	static const struct itimerval soon = { .it_value.tv_usec = 500 };

	outermost = last_frame();
	signal(SIGALRM, on_timer);
	sigsetjmp(loop, 1);
	while (rounds < ROUNDS) {
		int before = rounds;

		setitimer(ITIMER_REAL, &soon, NULL);
		for (long n = 0; rounds == before; n++)
			strange += leaf(n) != n + 1;
	}
	printf("%d strange\n", strange);
}
