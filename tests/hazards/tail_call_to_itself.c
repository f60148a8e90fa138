// what: a recursive call returns straight to the jump by which the function leaves
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:descend:return { @calls = count(); @results = sum(arg1); }
// trace: END { printa("%@d calls\n", @calls); printa("%@d in all\n", @results); }
// expect: 5 calls
// expect: 15 in all
#include <stdio.h>

long descend(long depth);
__asm__(".text; .type add_one, @function\n"
	"add_one: inc %rax; ret\n"
	".size add_one, . - add_one\n"
	".globl descend; .type descend, @function\n"
	"descend: xor %eax, %eax; dec %rdi; jz 1f; call descend\n"
	"1: jmp add_one\n"
	".size descend, . - descend");

int main(void)
{
	printf("%ld\n", descend(5));
}
