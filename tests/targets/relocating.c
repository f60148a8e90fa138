/*
 * relocating MODE: calls work() for each of two lines of input, and then takes its code elsewhere.
 * At the end of the input it calls it there.
 *
 *	remap   moves the page
 *	hook    copies the first instructions and leads back to the rest, as a hooking library does
 */
// build: gcc -O2
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

#ifdef __x86_64__
#define PROLOGUE "push %rbp; mov %rsp, %rbp; push %rbx\n"
#define BODY "lea 1(%rdi), %rax; pop %rbx; pop %rbp; ret\n"
#define JUMP_BACK "\xff\x25\0\0\0\0" /* jmp *0(%rip) */
enum { PROLOGUE_SIZE = 5 };
#else
#define PROLOGUE "stp x29, x30, [sp, -16]!; mov x29, sp\n"
#define BODY "add x0, x0, 1; ldp x29, x30, [sp], 16; ret\n"
#define JUMP_BACK "\x50\0\0\x58\0\x02\x1f\xd6" /* ldr x16, 8; br x16 */
enum { PROLOGUE_SIZE = 8 };
#endif

typedef long function(long n);
function work;

__asm__(".pushsection .text; .p2align 12; .globl work; .type work, %function\n"
	"work: " PROLOGUE BODY ".size work, . - work; .p2align 12; .popsection");

static function *relocate(const char *mode)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *rest = (const char *)work + PROLOGUE_SIZE;

	if (strcmp(mode, "remap") == 0)
		return mremap(work, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page);
	memcpy(mempcpy(mempcpy(page, work, PROLOGUE_SIZE), JUMP_BACK, sizeof JUMP_BACK - 1), &rest,
	       sizeof rest);
	__builtin___clear_cache(page, page + PAGE);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	return (function *)page;
}

int main(int argc, char **argv)
{
	function *moved = work;
	long count = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	while (puts("ready"), getchar() != EOF) {
		count = work(count);
		if (count == 2)
			moved = relocate(argv[argc - 1]);
	}
	printf("%ld\n", moved(count));
}
