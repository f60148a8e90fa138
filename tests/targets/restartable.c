/* Counts to 1000 in a restartable sequence, which the kernel aborts at any stop inside it. */
// arch: x86_64
#include <stdio.h>
#include <sys/rseq.h>

void bump(struct rseq *area, long *counter);

__asm__(".globl bump\n"
	".type bump, @function\n"
	"bump:  lea 4f(%rip), %rax\n"
	"       mov %rax, 8(%rdi)\n"
	"1:     mov (%rsi), %rax\n"
	"       add $1, %rax\n"
	"       mov %rax, (%rsi)\n"
	"2:     ret\n"
	"       .byte 0x0f, 0xb9, 0x3d; .long 0x53053053\n"
	"3:     jmp bump\n"
	".size bump, . - bump\n"
	".pushsection __rseq_cs, \"aw\"\n"
	".balign 32\n"
	"4:     .long 0, 0; .quad 1b, 2b - 1b, 3b\n"
	".popsection\n");

int main(void)
{
	struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
	long counter = 0;

	for (int i = 0; i < 1000; i++)
		bump(area, &counter);
	printf("%ld\n", counter);
}
