// what: functions leave by a conditional tail call and by falling through, around data of their own
// build: gcc -O2
// trace: pid$target:a.out:odd_*:entry, pid$target:a.out:odd_*:return { @[probefunc, probename] = count(); }
// trace: pid$target:a.out:odd_*:return { @sum[probefunc] = sum(arg1); }
// trace: pid$target:a.out:odd_table: { busy = 1; }
// trace: END { printa("%s %s %@d\n", @); printa("%s sum %@d\n", @sum); }
// expect: odd_conditional entry 100
// expect: odd_conditional return 100
// expect: odd_conditional sum 150
// expect: odd_falling entry 100
// expect: odd_falling return 100
// expect: odd_falling sum 200
// expect: odd_table entry 100
// expect: odd_table return 100
// expect: odd_table sum 19500
#include <stdio.h>

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name                      \
		":\n.cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name)

#if defined(__x86_64__)
FUNCTION(odd_conditional, "test %rdi, %rdi; jnz two; mov $1, %eax; ret");
FUNCTION(odd_falling, "xor %edi, %edi");
FUNCTION(two, "mov $2, %eax; ret");

// The table's bytes are those of ret.
FUNCTION(odd_table, "lea 1f(%rip), %rax; jmp 2f; 1: .byte 0xc3, 0xc3, 0xc3, 0xc3\n"
		    "2: movzbl (%rax,%rdi), %eax; ret");
#elif defined(__aarch64__)
__asm__(".text\n.p2align 2");
FUNCTION(odd_conditional, "cmp x0, 0; b.ne two; mov x0, 1; ret");
FUNCTION(odd_falling, "mov x0, 0");
FUNCTION(two, "mov x0, 2; ret");

// The table reads as a cbz.
FUNCTION(odd_table, "adr x1, 1f; b 2f; 1: .byte 0x34, 0x34, 0x34, 0x34\n"
		    "2: ldrb w0, [x1, x0]; add x0, x0, 0xc3 - 0x34; ret");
#endif

long odd_conditional(long flag), odd_falling(void), odd_table(long index);

int main(void)
{
	long sum = 0;

	for (long i = 0; i < 100; i++)
		sum += odd_conditional(i % 2) + odd_falling() + odd_table(i % 4);
	printf("sum %ld\n", sum);
}
