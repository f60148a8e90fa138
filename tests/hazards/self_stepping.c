// what: a program single-steps itself through a probed function, and counts the steps
// arch: x86_64
// build: gcc -O2 -mno-red-zone
// trace: pid$target:a.out:work:entry, pid$target:a.out:work:return { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 1220
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

static volatile long steps, path;

__attribute__((noipa)) long work(long n)
{
	volatile long x = n;

	return x * 3 + 1;
}

static void on_step(int number, siginfo_t *info, void *context)
{
	steps++;
	path += ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] - (long)work;
}

static void step_through_work(void)
{
	steps = path = 0;
	__asm__ volatile("pushf; orq %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory");
	for (long n = 0; n < 5; n++)
		work(n);
	__asm__ volatile("pushf; andq %0, (%%rsp); popf" : : "i"(~TRAP_FLAG) : "memory");
	printf("%ld steps, along %ld\n", steps, path);
}

int main(void)
{
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
		  NULL);
	step_through_work();
	for (long n = 0; n < 600; n++)
		work(n);
	step_through_work();
}
