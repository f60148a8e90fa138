// what: one thread forks while another makes the first tail calls from places that the children use
// build: gcc -O2 -pthread
// flags: -x follow
// trace: pid$target:a.out:relay:return { @ = sum(arg1); }
// trace: END { printa("%@d\n", @); }
// expect: 2624
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 40 };

#define FOUR_TIMES(code) code code code code

static volatile int forks;

__attribute__((noipa)) long one(void)
{
	return 1;
}

__attribute__((noipa)) long relay(void)
{
	return one();
}

__attribute__((noipa)) static void keep_pace(int is_parent, long calls)
{
	while (is_parent && forks < calls / 2)
		continue;
}

__attribute__((noipa)) static long call_from_64_places(int is_parent)
{
	long calls = 0;

	FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(keep_pace(is_parent, calls); calls += relay();)))
	return calls;
}

static void *fork_on(void *unused)
{
	for (; forks < CHILDREN; forks++)
		if (fork() == 0)
			_exit(call_from_64_places(0) != 64);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	int status, failures = 0;

	pthread_create(&thread, NULL, fork_on, NULL);
	printf("calls %ld\n", call_from_64_places(1));
	pthread_join(thread, NULL);
	while (wait(&status) > 0)
		failures += status != 0;
	printf("failures %d\n", failures);
}
