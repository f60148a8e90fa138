// what: a caller keeps scratch registers, flags and errno live across a probed call, as -fipa-ra allows
// build: gcc -O2
// trace: pid$target:a.out:quiet:entry, pid$target:a.out:quiet:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 500
// expect: return 500
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name          \
		":\n" body "\n.size " #name ", . - " #name)

// Applies `insn` to each register of a list, with `at` stepping through the buffer.
#define EACH(list, insn, size) ".irp r, " list "\n" insn "\n.set at, at + " #size "\n.endr\n"

// Loads the registers from a buffer, compares the first two, calls quiet() and stores them back.
// Returns whether the flags still say that the first is the lower.
long round_trip(unsigned long *buffer);

FUNCTION(quiet, ".rept 8\nnop\n.endr\nret");

#define LOW "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#if defined(__x86_64__)
#define SCRATCH "rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11"
FUNCTION(round_trip,
	 "push %rbx; mov %rdi, %rbx; .set at, 0\n" EACH(SCRATCH, "mov at(%rbx), %\\r", 8)
		 EACH(LOW, "movups at(%rbx), %xmm\\r",
		      16) "cmp %rcx, %rax; call quiet; .set at, 0\n" EACH(SCRATCH,
									  "mov %\\r, at(%rbx)", 8)
			 EACH(LOW, "movups %xmm\\r, at(%rbx)",
			      16) "setb %al; movzbl %al, %eax; pop %rbx; ret");
#elif defined(__aarch64__)
#define VECTORS "0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
FUNCTION(round_trip,
	 "stp x19, x30, [sp, -16]!; mov x19, x0; .set at, 0\n" EACH(LOW ",16,17",
								    "ldr x\\r, [x19, at]", 8)
		 EACH(VECTORS, "ldr q\\r, [x19, at]",
		      16) "cmp x0, x1; bl quiet; .set at, 0\n" EACH(LOW ",16,17",
								    "str x\\r, [x19, at]", 8)
			 EACH(VECTORS, "str q\\r, [x19, at]",
			      16) "cset x0, lo; ldp x19, x30, [sp], 16; ret");
#endif

int main(void)
{
	unsigned long before[72], after[72], seed = 1;
	int registers = 0, flags = 0, errnos = 0;
	for (int i = 0; i < 500; i++) {
		for (int k = 0; k < 72; k++)
			before[k] = after[k] = seed = seed * 6364136223846793005UL + 1;
		errno = i;
		flags += round_trip(after) != (before[0] < before[1]);
		errnos += errno != i;
		registers += memcmp(before, after, sizeof before) != 0;
	}
	printf("changed: registers %d flags %d errno %d\n", registers, flags, errnos);
	puts("done");
}
