// what: signals rain on a hot function with three bytes before a label, as memcpy has
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:twice:entry /arg0 < 0/ { @ = count(); } END { printa("%@d\n", @); }
// expect: 500
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

long once(long n), twice(long n);

__asm__(".text; .p2align 4; .type once, @function; once: jmp .Lonce; .size once, . - once;"
	".p2align 4; .type twice, @function;"
	"twice: inc %rdi; .Lonce: lea 1(%rdi), %rax; ret; .size twice, . - twice");

static volatile int handled, strange;

static void on_timer(int signal, siginfo_t *info, void *context)
{
	unsigned long pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	strange += pc > (unsigned long)once && pc < (unsigned long)twice;
	strange += twice(-5) != -3;
	handled++;
}

int main(void)
{
	static const struct itimerval soon = { .it_value.tv_usec = 200 };

	sigaction(SIGALRM, &(struct sigaction){ .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO },
		  NULL);
	for (int round = 0; round < 500; round++) {
		setitimer(ITIMER_REAL, &soon, NULL);
		for (long n = 0; handled == round; n++)
			strange += twice(n) != once(n + 1);
	}
	printf("%d strange\n", strange);
}
