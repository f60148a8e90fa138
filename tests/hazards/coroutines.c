// what: swapcontext inside a probed function makes one thread's calls return out of order
// build: gcc -O2
// trace: pid$target:a.out:yield:entry, pid$target:a.out:yield:return { @[probename] = count(); }
// trace: pid$target:a.out:yield:return { @sum = sum(arg1); }
// trace: END { printa("%s %@d\n", @); printa("sum %@d\n", @sum); }
// expect: entry 1000
// expect: return 1000
// expect: sum 2500
#include <stdio.h>
#include <ucontext.h>

enum { COROUTINES = 4, YIELDS = 250 };

static ucontext_t scheduler, contexts[COROUTINES];
static char stacks[COROUTINES][64 * 1024];
static long totals[COROUTINES];

__attribute__((noipa)) long yield(long id)
{
	swapcontext(&contexts[id], &scheduler);
	return id + 1;
}

static void body(int id)
{
	for (int i = 0; i < YIELDS; i++)
		totals[id] += yield(id);
}

static void create(int id)
{
	getcontext(&contexts[id]);
	contexts[id].uc_stack = (stack_t){ .ss_sp = stacks[id], .ss_size = sizeof stacks[id] };
	contexts[id].uc_link = &scheduler;
	makecontext(&contexts[id], (void (*)(void))body, 1, id);
}

int main(void)
{
	for (int id = 0; id < COROUTINES; id++)
		create(id);
	for (int turn = 0; turn < (YIELDS + 1) * COROUTINES; turn++)
		swapcontext(&scheduler, &contexts[turn % COROUTINES]);
	for (int id = 0; id < COROUTINES; id++)
		printf("coroutine %d total %ld\n", id, totals[id]);
	puts("done");
}
