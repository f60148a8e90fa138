// what: a timer's handler switches between coroutines that are all inside the same probed function
// build: gcc -O2
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 6000
// expect: return 6000
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { CALLS = 3000 };

static ucontext_t contexts[2];
static char stack[1 << 18];
static volatile long counts[2];
static volatile int current;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n;

	return copy + 1;
}

static void on_timer(int number)
{
	current = !current;
	swapcontext(&contexts[!current], &contexts[current]);
}

static void count_up(int id)
{
	while (counts[id] < CALLS)
		counts[id] = leaf(counts[id]);
	while (id == 1 || counts[1] < CALLS)
		pause();
}

int main(void)
{
	getcontext(&contexts[1]);
	contexts[1].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	makecontext(&contexts[1], (void (*)(void))count_up, 1, 1);
	signal(SIGALRM, on_timer);

	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 1000 } }, NULL);
	count_up(0);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	printf("counts %ld %ld\n", counts[0], counts[1]);
}
