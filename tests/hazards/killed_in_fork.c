// what: a process exits while its other threads are forking; their children live on
// build: gcc -O2 -pthread
// flags: -x follow
// trace: pid$target:a.out:leaf:entry /arg0/ { @ = count(); } END { printa("%@d\n", @); }
// expect: 30
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) int leaf(long counted)
{
	__asm__ volatile("nop");
	return 0;
}

/* A container may refuse clone3. */
static long fork_by_clone3(void)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD };
	long pid = syscall(SYS_clone3, &arguments, sizeof arguments);

	return pid < 0 ? fork() : pid;
}

static void *breed(void *by_clone3)
{
	for (;;)
		if ((by_clone3 ? fork_by_clone3() : fork()) == 0)
			_exit(leaf(0));
	return NULL;
}

static void breed_and_die(long round)
{
	pthread_t thread;

	pthread_create(&thread, NULL, breed, NULL);
	pthread_create(&thread, NULL, breed, &thread);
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
