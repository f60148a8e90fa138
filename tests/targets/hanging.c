/*
 * One thread works while the first sleeps uninterruptibly, until the input ends. With an argument
 * it waits for that before main instead.
 */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static char stack[1 << 16];

__attribute__((noipa)) void work(void)
{
	usleep(100);
}

static void *work_for_ever(void *unused)
{
	for (;;)
		work();
	return NULL;
}

static int await_input(void *unused)
{
	char byte;

	dprintf(1, "ready\n");
	return (int)read(0, &byte, 1);
}

__attribute__((constructor)) static void before_main(int argc, char **argv)
{
	if (argc > 1)
		await_input(NULL);
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work_for_ever, NULL);
	clone(await_input, stack + sizeof stack, CLONE_VFORK | SIGCHLD, NULL);
	dprintf(1, "woke\n");
}
