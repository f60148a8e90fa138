// what: code is entered a little way into a function, by an address that is computed at run time
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:after_nop:entry, pid$target:a.out:endless:entry,
// trace: pid$target:a.out:added_to:entry, pid$target:a.out:main:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// flags: -x engine=jump
// expect: 1
#include <stdio.h>
#include <stdlib.h>

#define FUNCTION(name, code)                                                                       \
	".type " name ", @function\n" name ":\n" code "\n.size " name ", . - " name "\n"

long after_nop(long n), endless(long n), enter_added_to(long n);

/* clang-format off */
__asm__(FUNCTION("after_nop", "nop; lea 1000(%rdi), %rax; ret")
	FUNCTION("endless", "hlt; push %rax; call finish; hlt")
	FUNCTION("added_to", "xor %edi, %edi; lea 2000(%rdi), %rax; ret")
	FUNCTION("enter_added_to", "lea added_to(%rip), %rax; add $2, %rax; jmp *%rax"));
/* clang-format on */

__attribute__((used)) static void finish(long n)
{
	printf("%ld\n", n);
	exit(0);
}

static long enter(long (*function)(long), long n)
{
	volatile long offset = 1;

	return ((long (*)(long))((char *)function + offset))(n);
}

int main(void)
{
	enter(endless, enter_added_to(enter(after_nop, 1)));
}
