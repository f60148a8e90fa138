// what: loops branch back to a function's first instruction, and to the one after it
// build: gcc -O2
// trace: pid$target:a.out:loop_*:entry, pid$target:a.out:loop_*:return { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: loop_first entry 200
// expect: loop_first return 200
// expect: loop_second entry 200
// expect: loop_second return 200
#include <stdio.h>

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name ":\n"    \
		".cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name)

long loop_first(long n, long total); // total + n + (n - 1) + ... + 1
long loop_second(long n);            // n + (n - 1) + ... + 1

#if defined(__x86_64__)
FUNCTION(loop_first, "1: add %rdi, %rsi; dec %rdi; jnz 1b; mov %rsi, %rax; ret");
FUNCTION(loop_second, "xor %eax, %eax; 1: add %rdi, %rax; dec %rdi; jnz 1b; ret");
#elif defined(__aarch64__)
FUNCTION(loop_first, "1: add x1, x1, x0; subs x0, x0, 1; b.ne 1b; mov x0, x1; ret");
FUNCTION(loop_second, "mov x1, 0; 1: add x1, x1, x0; subs x0, x0, 1; b.ne 1b; mov x0, x1; ret");
#endif

int main(void)
{
	long first = 0, second = 0;
	for (long i = 0; i < 200; i++) {
		first += loop_first(1 + i % 10, 0);
		second += loop_second(1 + i % 10);
	}
	printf("first %ld second %ld\n", first, second);
	puts("done");
}
