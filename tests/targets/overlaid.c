/*
 * Calls two functions once for each line of its input. A jump at the start of either leaves a byte
 * that looks untouched where one of its later instructions began. `overlaid hooked` writes one.
 */
// arch: x86_64
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

long replacement(long n);
long inside(long n);
long beyond(long n);

/* A jump to an earlier address nearby ends in 0xff, with which inc begins. */
__asm__(".globl inside, beyond, replacement\n"
	"replacement: lea 2(%rdi), %rax; ret; .skip 128, 0xcc\n"
	".type inside, @function\n"
	"inside: lea 1(%rdi), %rax; inc %eax; ret\n"
	".size inside, . - inside\n"
	".type beyond, @function\n"
	"beyond: lea 1(%rdi), %rax; add $1, %rax; ret\n"
	".size beyond, . - beyond\n");

static void hook_inside(void)
{
	char *code = (char *)inside;
	int32_t distance = (int32_t)((char *)replacement - (code + 5));

	mprotect((void *)((uintptr_t)code & -4096), 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	code[0] = (char)0xe9;
	memcpy(code + 1, &distance, sizeof distance);
}

int main(int argc, char **argv)
{
	long sum = 0, rounds = 0;

	if (argc > 1 && strcmp(argv[1], "hooked") == 0)
		hook_inside();
	setvbuf(stdout, NULL, _IOLBF, 0);
	do {
		sum = beyond(inside(sum));
		rounds++;
		puts("ready");
	} while (getchar() != EOF);
	puts(sum == 4 * rounds ? "intact" : "damaged");
}
