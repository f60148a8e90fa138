// what: a process exits while its other threads are forking; their children live on
// build: gcc -O2 -pthread
// flags: -x follow
// trace: pid$target:a.out:leaf:entry /arg0/ { @ = count(); } END { printa("%@d\n", @); }
// expect: 30
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) int leaf(long counted)
{
	__asm__ volatile("nop");
	return 0;
}

static void *breed(void *unused)
{
	for (;;)
		if (fork() == 0)
			_exit(leaf(0));
	return NULL;
}

static void breed_and_die(long round)
{
	pthread_t thread;

	for (int i = 0; i < 2; i++)
		pthread_create(&thread, NULL, breed, NULL);
	usleep(500 + 100 * round);
	_exit(leaf(1));
}

int main(void)
{
	int harmed = 0, status;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (long round = 0; round < 30; round++) {
		if (fork() == 0)
			breed_and_die(round);
		while (wait(&status) > 0)
			harmed += status != 0;
	}
	printf("harmed %d\n", harmed);
}
