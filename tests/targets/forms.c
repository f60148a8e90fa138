/*
 * The forms of aarch64 instruction that cannot simply be moved or trapped. Each function is called
 * with 0 to 9. Those that authenticate are called only on a CPU that can.
 */
// arch: aarch64
#include <stdio.h>
#include <sys/auxv.h>

#ifndef HWCAP_PACA /* for the linter on another CPU */
#define HWCAP_PACA (1UL << 30)
#endif

#define FUNCTION(name, body)                                                                       \
	long name(long n);                                                                         \
	__asm__(".text\n.p2align 2\n.globl " #name "\n.type " #name ", %function\n" #name          \
		":\n" body "\n.size " #name ", . - " #name)

long counter;

FUNCTION(twice, "add x0, x0, x0; ret");

FUNCTION(relative_loads, "ldr x1, 1f; ldrsw x2, 2f; ldr w3, 2f; prfm pldl1keep, 1f\n"
			 "add x0, x1, x2; add x0, x0, w3, uxtb; ret; 1: .quad 7; 2: .long -2");
FUNCTION(relative_vector, "ldr q0, 1f; mov x0, v0.d[1]; ret; 1: .quad 3, 5");
FUNCTION(relative_addresses, "adr x1, counter; adrp x2, counter; add x2, x2, :lo12:counter\n"
			     "cmp x1, x2; cset x0, eq; ret");
FUNCTION(relative_branches, "cbz x0, 1f; tbnz x0, 0, 2f; cmp x0, 4; b.gt twice; 1: b 3f\n"
			    "2: mov x0, 100; 3: ret");
FUNCTION(relative_call, "mov x1, x30; bl twice; ret x1");

// Stores n + 1 if the counter is n. The store is out of line, past a return.
FUNCTION(exclusive_swap, "adr x1, counter; 1: ldxr x2, [x1]; cmp x2, x0; b.eq 2f; clrex; ret\n"
			 "2: add x2, x2, 1; stxr w3, x2, [x1]; cbnz w3, 1b; mov x0, x2; ret");

__asm__(".arch_extension pauth");
FUNCTION(signed_return, "paciasp; add x0, x0, 1; retaa");
FUNCTION(signed_jump, "adr x16, twice; pacia x16, x0; braa x16, x0");
FUNCTION(signed_call, "pacibsp; str x30, [sp, -16]!; adr x1, twice; paciza x1; blraaz x1\n"
		      "ldr x30, [sp], 16; retab");

static void print_sum(long (*function)(long))
{
	long sum = 0;

	for (long n = 0; n < 10; n++)
		sum += function(n);
	printf("%ld\n", sum);
}

int main(void)
{
	print_sum(relative_loads);
	print_sum(relative_vector);
	print_sum(relative_addresses);
	print_sum(relative_branches);
	print_sum(relative_call);
	print_sum(exclusive_swap);
	print_sum(exclusive_swap); // The counter is past them all now.
	if (getauxval(AT_HWCAP) & HWCAP_PACA) {
		print_sum(signed_return);
		print_sum(signed_jump);
		print_sum(signed_call);
	}
}
