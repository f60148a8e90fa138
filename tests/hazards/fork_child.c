// what: unfollowed children inherit patched code and any syscall filter, and one outlives the target
// build: gcc -O2
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return,
// trace: pid$target:a.out:split:entry, pid$target:a.out:split:return,
// trace: syscall::getppid:entry, syscall::getppid:return { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: leaf entry 100
// expect: leaf return 100
// expect: split entry 11
// expect: split return 11
// expect: getppid entry 100
// expect: getppid return 100
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) int leaf(void)
{
	return getppid() >= 0;
}

// Entered once, left by two processes.
__attribute__((noipa)) int split(void)
{
	return fork() == 0;
}

static int work(void)
{
	int good = 0;
	for (int i = 0; i < 100; i++)
		good += leaf();
	return good;
}

int main(void)
{
	for (int i = 0; i < 10; i++) {
		int status;
		if (split())
			_exit(work());
		wait(&status);
		dprintf(1, "child status %#x\n", status);
	}
	dprintf(1, "parent %d\n", work());

	int alive[2];
	char byte;
	if (pipe(alive) == 0 && split()) {
		close(alive[1]);
		if (read(alive[0], &byte, 1) == 0) // The parent is gone; soon the tracer is too.
			usleep(300 * 1000);
		dprintf(1, "orphan %d\ndone\n", work());
	}
}
