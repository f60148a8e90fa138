// what: children of raw clone share or copy patched memory, with or without an exit signal
// build: gcc -O2 -D_GNU_SOURCE
// trace: pid$target:a.out:leaf:entry, pid$target:libc:clone:, pid$target:libc:syscall:
// trace: /probefunc == "leaf"/ { @ = count(); } END { printa("%@d\n", @); }
// expect: 100
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char stack[1 << 16];

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n;

	return copy + 1;
}

static int count_up(void *unused)
{
	long n = 0;

	while (n < 100)
		n = leaf(n);
	return (int)n;
}

static void report(long child)
{
	int status = -1;

	waitpid((pid_t)child, &status, __WALL);
	dprintf(1, "status %#x\n", status);
}

int main(void)
{
	const int kinds[] = { 0,
			      SIGCHLD,
			      CLONE_VM,
			      CLONE_VM | SIGCHLD,
			      CLONE_VM | CLONE_SIGHAND,
			      CLONE_VM | CLONE_VFORK,
			      CLONE_VFORK | SIGCHLD,
			      CLONE_FILES | SIGURG };

	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		report(clone(count_up, stack + sizeof stack, kinds[i], NULL));

	long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (child == 0)
		_exit(count_up(NULL));
	report(child);
	dprintf(1, "parent %d\n", count_up(NULL));
}
