// what: a program changes the operand of an instruction that has a probe on it
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:constant:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 1800
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

int constant(void);

__asm__(".p2align 6; .type constant, @function; constant: mov $1, %eax; ret; .size constant, 6");

static void print_sum(void)
{
	long sum = 0;

	for (int i = 0; i < 600; i++)
		sum += constant();
	printf("%ld\n", sum);
}

int main(void)
{
	volatile char *operand = (char *)constant + 1;
	void *page = (void *)((uintptr_t)constant & -4096);

	print_sum();
	mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	*operand = 2;
	print_sum();
	*operand = 3;
	mprotect(page, 4096, PROT_READ | PROT_EXEC);
	print_sum();
}
