// what: children are made with CLONE_UNTRACED, and run into the traps that they inherit
// build: gcc -O2
// trace: pid$target:a.out:leaf:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 3
#define _GNU_SOURCE
#include <linux/sched.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char stack[1 << 16] __attribute__((aligned(16)));

__attribute__((noipa)) int leaf(void *unused)
{
	return 7;
}

static void await(long child)
{
	int status = -1;

	if (child == 0)
		_exit(leaf(NULL));
	waitpid((pid_t)child, &status, 0);
	printf("status %#x, leaf %d\n", status, leaf(NULL));
}

int main(void)
{
	struct clone_args arguments = { .flags = CLONE_UNTRACED, .exit_signal = SIGCHLD };

	await(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0));
	await(clone(leaf, stack + sizeof stack, CLONE_UNTRACED | CLONE_VM | SIGCHLD, NULL));
	await(syscall(SYS_clone3, &arguments, sizeof arguments));
}
