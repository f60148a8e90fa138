// what: vfork and posix_spawn children run in the target's own patched memory while a thread hits probes
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return,
// trace: pid$target:libc.so.6:execve:entry { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: leaf entry 1000
// expect: leaf return 1000
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 10 };

extern char **environ;
static atomic_int child_waiting;
static long sum;

__attribute__((noipa)) long leaf(long n)
{
	return 2 * n + 1;
}

// Works only while a vfork child is alive, so lifting the probes for the child loses every hit.
static void *worker(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		while (!child_waiting)
			sched_yield();
		for (long i = 0; i < 100; i++)
			sum += leaf(i);
		child_waiting = 0;
	}
	return unused;
}

static int status_of_vfork(char **command)
{
	int status = -1;
	pid_t pid = vfork();
	if (pid == 0) {
		child_waiting = leaf(0);
		while (child_waiting)
			sched_yield();
		execve(command[0], command, environ);
		_exit(127);
	}
	waitpid(pid, &status, 0);
	return status;
}

static int status_of_spawn(char **command)
{
	int status = -1;
	pid_t pid;
	if (posix_spawn(&pid, command[0], NULL, NULL, command, environ) == 0)
		waitpid(pid, &status, 0);
	return status;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return leaf(3);
	char *command[] = { argv[0], "child", NULL };
	pthread_t thread;
	pthread_create(&thread, NULL, worker, NULL);
	for (int round = 0; round < ROUNDS; round++) {
		printf("vfork status %#x\n", status_of_vfork(command));
		printf("spawn status %#x\n", status_of_spawn(command));
	}
	pthread_join(thread, NULL);
	printf("sum %ld\n", sum);
	puts("done");
}
