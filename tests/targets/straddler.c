/* Calls a function that begins two bytes before the end of a page. */
// arch: x86_64
long work(long n);

__asm__(".text\n"
	".balign 4096\n"
	".skip 4094, 0xcc\n"
	".globl work\n"
	".type work, @function\n"
	"work:\n"
	"	.cfi_startproc\n"
	"	lea 1(%rdi), %rax\n"
	"	add %rdi, %rax\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size work, . - work\n");

int main(void)
{
	for (long n = 0; n < 1000; n++)
		work(n);
	return 0;
}
