// what: functions hold tables and constants that look like returns, some after calls that never return
// build: gcc -O2
// trace: pid$target:a.out:holds_*:entry, pid$target:a.out:holds_*:return { @[probefunc, probename] = count(); }
// trace: pid$target:a.out:holds_*: { @all = count(); }
// trace: END { printa("%s %s %@d\n", @); trunc(@all); }
// expect: holds_constant entry 60
// expect: holds_constant return 60
// expect: holds_table entry 60
// expect: holds_table return 60
// expect: holds_farewell entry 60
// expect: holds_farewell return 30
// expect: holds_and_leaves entry 60
// expect: holds_and_leaves return 60
// expect: holds_inline entry 60
// expect: holds_inline return 60
#include <setjmp.h>
#include <stdio.h>

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name          \
		":\n" body "\n.size " #name ", . - " #name)

static jmp_buf escape;
static unsigned long seen;

long holds_constant(void);                 // Jumps over a constant, and loads it.
long holds_table(long index);              // Its jump table lies between its instructions.
long holds_farewell(long flag);            // If flag is set, passes what follows to farewell().
long holds_and_leaves(long (*next)(long)); // Ends with a jump through a pointer, then a constant.
long holds_inline(void);                   // Gets a constant's address by calling over it.

__attribute__((noreturn, used)) void farewell(const unsigned *words)
{
	seen += words[0] + words[1];
	longjmp(escape, 1);
}

#if defined(__x86_64__)
#define RETURNS ".quad 0xc3c3c3c3c3c3c3c3"
FUNCTION(holds_constant, "jmp 2f; 1: " RETURNS "; 2: mov 1b(%rip), %rax; ret");
FUNCTION(holds_table,
	 "lea 1f(%rip), %rdx; movslq (%rdx,%rdi,4), %rax; add %rdx, %rax; jmp *%rax\n"
	 "1: .long 2f - 1b, 3f - 1b, 4f - 1b\n"
	 "2: mov $2, %eax; ret; 3: mov $3, %eax; ret; .org 1b + 0xc3, 0x90; 4: mov $4, %eax; ret");
FUNCTION(holds_farewell, "test %rdi, %rdi; jz 2f; push %rax; lea 1f(%rip), %rdi; call farewell\n"
			 "1: " RETURNS "; 2: mov $1, %eax; ret");
FUNCTION(holds_and_leaves,
	 "mov %rdi, %rax; lea 1f(%rip), %rdi; mov (%rdi), %rdi; jmp *%rax; 1: " RETURNS);
FUNCTION(holds_inline, "call 1f; " RETURNS "; 1: pop %rax; mov (%rax), %rax; ret");
#elif defined(__aarch64__)
#define RETURNS ".quad 0xd65f03c0d65f03c0"
FUNCTION(holds_constant, "b 2f; 1: " RETURNS "; 2: ldr d0, 1b; fmov x0, d0; ret");
FUNCTION(holds_table, "adr x1, 1f; ldrsw x0, [x1, x0, lsl 2]; add x0, x0, x1; br x0\n"
		      "1: .long 2f - 1b, 3f - 1b, 4f - 1b\n"
		      "2: mov x0, 2; ret; 3: mov x0, 3; ret; 4: mov x0, 4; ret");
FUNCTION(holds_farewell, "cbz x0, 2f; adr x0, 1f; bl farewell; 1: " RETURNS "; 2: mov x0, 1; ret");
FUNCTION(holds_and_leaves, "mov x16, x0; adr x0, 1f; ldr x0, [x0]; br x16; 1: " RETURNS);
FUNCTION(holds_inline, "mov x1, x30; bl 1f; " RETURNS "; 1: ldr x0, [x30]; ret x1");
#endif

static long halve(long n)
{
	return n / 2;
}

int main(void)
{
	for (volatile long i = 0; i < 60; i++) {
		seen += holds_constant();
		seen += holds_table(i % 3);
		seen += holds_and_leaves(halve);
		seen += holds_inline();
		if (!setjmp(escape))
			seen += holds_farewell(i % 2);
	}
	printf("seen %lx\n", seen);
}
