/*
 * Calls work() for each line of input, with its own file mapped a second time, as node has it.
 * twin() differs from work() only in that it starts with a trap of the program's own.
 */
// build: gcc -O2
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#define TRAP "int3\n"
#define BODY "lea 3(%rdi), %rax; sub $2, %rax; xor $0x1234, %rax; xor $0x1234, %rax; ret\n"
#else
#define TRAP "brk 0\n"
#define BODY "add x0, x0, 3; sub x0, x0, 2; eor x0, x0, 0xf0; eor x0, x0, 0xf0; ret\n"
#endif

long work(long n);

__asm__(".pushsection .text; .globl work; .type work, %function\n"
	"work: nop\n" BODY ".size work, . - work\n"
	"twin: " TRAP BODY ".popsection");

int main(void)
{
	int fd = open("/proc/self/exe", O_RDONLY);
	long count = 0;

	if (mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) ==
	    MAP_FAILED)
		return 1;
	setvbuf(stdout, NULL, _IOLBF, 0);
	while (puts("ready"), getchar() != EOF)
		count = work(count);
	printf("%ld\n", count);
}
