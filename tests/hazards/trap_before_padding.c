// what: a trap on a ret leaves the pc on the padding after it, which a short jump nearby would like to use
// arch: x86_64
// build: gcc -O2
// trace: pid$target:a.out:narrow:entry { @narrow = count(); }
// trace: pid$target:a.out:before:return { @before[execname] = count(); }
// trace: END { printa("%@d narrow\n", @narrow); printa("%@d before\n", @before); }
// expect: 1000 narrow
// expect: 1000 before
#include <stdio.h>

long before(long n), narrow(long n);

// The only padding within reach of narrow() is the five bytes after before().
__asm__(".text\n"
	".type before, @function\n"
	"before: .cfi_startproc\n"
	"	.rept 50; add $1, %rdi; .endr\n"
	"	mov %rdi, %rax\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size before, . - before\n"
	"	.byte 0x0f, 0x1f, 0x44, 0, 0\n"
	".type narrow, @function\n"
	"narrow: .cfi_startproc\n"
	"	xor %eax, %eax\n"
	"1:	.rept 50; add $1, %rax; .endr\n"
	"	dec %rdi\n"
	"	jg 1b\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size narrow, . - narrow\n");

int main(void)
{
	long sum = 0;

	for (long n = 0; n < 1000; n++)
		sum += before(n) + narrow(2);
	printf("%ld\n", sum);
}
