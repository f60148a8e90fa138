// what: signals find a thread about to save its flags, which a single step would taint
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:read_flags:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 5000
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { TRAP_FLAG = 0x100 };

long read_flags(void);
__asm__(".text; .globl read_flags; .type read_flags, @function\n"
	"read_flags: pushfq; mov (%rsp), %rax; popfq; ret\n"
	".size read_flags, . - read_flags");

static void on_timer(int number)
{
}

int main(void)
{
	int tainted = 0;

	signal(SIGALRM, on_timer);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
	for (int i = 0; i < 5000; i++)
		tainted += (read_flags() & TRAP_FLAG) != 0;
	printf("tainted %d\n", tainted);
}
