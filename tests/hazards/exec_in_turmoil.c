// what: a thread execs while its siblings are in vfork, fork, pthread_create and their own SIGTRAPs
// build: gcc -O2 -pthread
// flags: -x follow
// trace: pid$target:a.out:leaf:entry /arg0/ { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 41
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char *next_argv[3];

__attribute__((noipa)) int leaf(int counts)
{
	return counts;
}

static void on_trap(int number)
{
	leaf(0);
}

static void *idle(void *unused)
{
	leaf(0);
	return NULL;
}

static void await(pid_t child)
{
	int status = 0;

	if (waitpid(child, &status, 0) > 0 && status != 0)
		dprintf(1, "a child ended with %#x\n", status);
}

static void *stir(void *way)
{
	for (pthread_t thread;;) {
		pid_t child = -1;

		if (way == (void *)0)
			child = vfork();
		else if (way == (void *)1)
			child = fork();
		else if (way == (void *)2)
			raise(SIGTRAP);
		else if (pthread_create(&thread, NULL, idle, NULL) == 0)
			pthread_join(thread, NULL);
		if (child == 0)
			_exit(leaf(0));
		if (child > 0)
			await(child);
	}
	return NULL;
}

static void *run_next(void *unused)
{
	usleep(atoi(next_argv[1]) * 150);
	execv(next_argv[0], next_argv);
	abort();
}

int main(int argc, char **argv)
{
	int left = argc > 1 ? atoi(argv[1]) : 40;
	static char count[16];
	pthread_t thread;

	leaf(1);
	if (left == 0) {
		for (int i = 0; i < 100; i++)
			await(-1);
		puts("done");
		return 0;
	}
	snprintf(count, sizeof count, "%d", left - 1);
	next_argv[0] = argv[0];
	next_argv[1] = count;
	signal(SIGTRAP, on_trap);
	for (long way = 0; way < 4; way++)
		pthread_create(&thread, NULL, stir, (void *)way);
	pthread_create(&thread, NULL, run_next, NULL);
	if (left % 2)
		pthread_exit(NULL);
	stir((void *)2);
}
