/*
 * Calls two functions once for each line of its input. A jump at the start of either leaves a byte
 * that looks untouched where one of its later instructions began.
 */
// arch: x86_64
#include <stdio.h>

long inside(long n);
long beyond(long n);

/* A trampoline is below the program, so a jump to it ends in 0xff, with which inc begins. */
__asm__(".globl inside, beyond\n"
	".type inside, @function\n"
	"inside: lea 1(%rdi), %rax; inc %eax; ret\n"
	".size inside, . - inside\n"
	".type beyond, @function\n"
	"beyond: lea 1(%rdi), %rax; add $1, %rax; ret\n"
	".size beyond, . - beyond\n");

int main(void)
{
	long sum = 0, rounds = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	do {
		sum = beyond(inside(sum));
		rounds++;
		puts("ready");
	} while (getchar() != EOF);
	puts(sum == 4 * rounds ? "intact" : "damaged");
}
