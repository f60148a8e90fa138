// what: coroutines are suspended inside tail calls by longjmp, resumed in another thread, or given up
// build: gcc -O2 -pthread -U_FORTIFY_SOURCE
// trace: pid$target:a.out:by_*:return { @[probefunc] = sum(arg1); }
// trace: END { printa("%s %@d\n", @); }
// expect: by_longjmp 30
// expect: by_migration 5
// expect: by_restart 9
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>

enum { COROUTINES = 3, YIELDS = 10 };

static char stacks[COROUTINES][1 << 16];
static ucontext_t home, contexts[COROUTINES];
static jmp_buf places[COROUTINES + 1]; // the last is main's
static volatile long total;

static void prepare(int id, void (*body)(int), int argument)
{
	getcontext(&contexts[id]);
	contexts[id].uc_stack = (stack_t){ .ss_sp = stacks[id], .ss_size = sizeof stacks[id] };
	contexts[id].uc_link = &home;
	makecontext(&contexts[id], (void (*)(void))body, 1, argument);
}

// The first time round, the next coroutine has yet to be started.
__attribute__((noipa)) long pass_on(int id)
{
	static int started = 1;

	if (_setjmp(places[id]))
		return 1;
	if (started < COROUTINES)
		setcontext(&contexts[started++]);
	_longjmp(places[(id + 1) % COROUTINES], 1);
}

__attribute__((noipa)) long by_longjmp(int id)
{
	return pass_on(id);
}

static void take_turns(int id)
{
	for (int i = 0; i < YIELDS; i++) {
		long result = by_longjmp(id);
		total += result;
	}
	_longjmp(places[id + 1], 1);
}

__attribute__((noipa)) long suspend(long result)
{
	swapcontext(&contexts[0], &home);
	return result;
}

__attribute__((noipa)) long by_migration(long result)
{
	return suspend(result);
}

__attribute__((noipa)) long by_restart(long result)
{
	return suspend(result);
}

static void migrate(int result)
{
	total += by_migration(result);
}

static void restart(int result)
{
	total += by_restart(result);
}

static void *resume(void *unused)
{
	swapcontext(&home, &contexts[0]);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	for (int id = 0; id < COROUTINES; id++)
		prepare(id, take_turns, id);
	if (!_setjmp(places[COROUTINES]))
		setcontext(&contexts[0]);

	prepare(0, migrate, 5);
	pthread_create(&thread, NULL, resume, NULL);
	pthread_join(thread, NULL);
	resume(NULL);

	for (int result = 1; result <= 9; result++) {
		prepare(0, restart, result);
		resume(NULL);
	}
	resume(NULL);
	printf("total %ld\n", total);
}
