// what: the program traces its own children, from the moment that fork returns
// build: gcc -O2
// trace: pid$target:a.out:leaf:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 20
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) void leaf(void)
{
	__asm__ volatile("nop");
}

int main(void)
{
	int seized = 0;

	for (int i = 0; i < 20; i++) {
		pid_t child = fork();

		if (child == 0)
			for (;; pause())
				leaf();
		seized += ptrace(PTRACE_SEIZE, child, 0, 0) == 0;
		leaf();
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	printf("seized %d\n", seized);
}
