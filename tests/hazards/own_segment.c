// what: a program begins to use the GS register while one of its functions is hot
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:leaf:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 2000
#include <asm/prctl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noipa)) long leaf(long n)
{
	volatile long next = n + 1;

	return next;
}

int main(void)
{
	static long own[64] = { 42 };
	long base = -1, word, sum = 0;

	for (long n = 0; n < 1000; n++)
		sum += leaf(n);
	syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
	syscall(SYS_arch_prctl, ARCH_SET_GS, own);
	for (long n = 0; n < 1000; n++)
		sum += leaf(n);
	__asm__("mov %%gs:0, %0" : "=r"(word));
	for (int i = 1; i < 64; i++)
		sum += own[i];
	printf("%ld %ld %ld\n", base, word, sum);
}
