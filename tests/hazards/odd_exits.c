// what: functions fall into the next, share code, call into themselves, and go on after a fault
// build: gcc -O2
// trace: pid$target:a.out:odd_*:entry, pid$target:a.out:odd_*:return,
// trace: pid$target:a.out:sizeless:entry, pid$target:a.out:sizeless:return { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: odd_falls entry 60
// expect: odd_falls return 60
// expect: odd_outer entry 60
// expect: odd_outer return 60
// expect: odd_inner entry 120
// expect: odd_inner return 120
// expect: odd_either entry 60
// expect: odd_either return 60
// expect: odd_mixed entry 60
// expect: odd_mixed return 60
// expect: odd_nested entry 60
// expect: odd_nested return 60
// expect: odd_detour entry 60
// expect: odd_detour return 60
// expect: sizeless entry 60
// expect: sizeless return 60
// expect: odd_label entry 60
// expect: odd_label return 60
// expect: odd_faults entry 60
// expect: odd_faults return 60
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>

#define START(name) ".globl " #name "\n.type " #name ", %function\n" #name ":\n"
#define END(name) "\n.size " #name ", . - " #name "\n"
#define FUNCTION(name, body) START(name) body END(name)

long odd_falls(long), odd_outer(long), odd_inner(long), odd_either(long), odd_mixed(long);
long odd_nested(long), odd_detour(long), sizeless(long), odd_label(long), odd_faults(long);

// clang-format off
#if defined(__x86_64__)
#define STEP_OVER_FAULT(context) ((context)->uc_mcontext.gregs[REG_RIP] += 2)
__asm__(".text\n"
	FUNCTION(odd_falls, "inc %rdi")
	FUNCTION(twice, "lea (%rdi,%rdi), %rax; ret")
	FUNCTION(odd_outer, "inc %rdi\n" FUNCTION(odd_inner, "lea 5(%rdi), %rax; ret"))
	FUNCTION(odd_either, "test $1, %dil; jnz twice; mov %rdi, %rax; ret")
	FUNCTION(odd_mixed,
		 "mov %edi, %eax; and $1, %eax; lea 1f(%rip), %rdx; movslq (%rdx,%rax,4), %rax\n"
		 "add %rdx, %rax; jmp *%rax; 2: mov $9, %eax; ret\n"
		 ".pushsection .rodata; 1: .long twice - 1b, 2b - 1b; .popsection")
	FUNCTION(odd_nested, "call 1f; call 1f; mov %rdi, %rax; ret; 1: inc %rdi; ret")
	FUNCTION(odd_detour, "test $1, %dil; jnz 2f; 1: mov %rdi, %rax; ret")
	"2: neg %rdi; jmp 1b\n"
	START(sizeless) "test $1, %dil; jz 1f; mov $1, %eax; ret; 1: mov $2, %eax; ret\n"
	FUNCTION(odd_label, "lea 1f(%rip), %rsi; call twice; 1: ret")
	FUNCTION(odd_faults, "ud2; mov %rdi, %rax; ret"));
#elif defined(__aarch64__)
#define STEP_OVER_FAULT(context) ((context)->uc_mcontext.pc += 4)
__asm__(".text\n.p2align 2\n"
	FUNCTION(odd_falls, "add x0, x0, 1")
	FUNCTION(twice, "add x0, x0, x0; ret")
	FUNCTION(odd_outer, "add x0, x0, 1\n" FUNCTION(odd_inner, "add x0, x0, 5; ret"))
	FUNCTION(odd_either, "tbnz x0, 0, twice; ret")
	FUNCTION(odd_mixed,
		 "and x2, x0, 1; adrp x1, 1f; add x1, x1, :lo12:1f; ldrsw x2, [x1, x2, lsl 2]\n"
		 "add x16, x1, x2; br x16; 2: mov x0, 9; ret\n"
		 ".pushsection .rodata; .p2align 2; 1: .long twice - 1b, 2b - 1b; .popsection")
	FUNCTION(odd_nested,
		 "str x30, [sp, -16]!; bl 1f; bl 1f; ldr x30, [sp], 16; ret; 1: add x0, x0, 1; ret")
	FUNCTION(odd_detour, "tbnz x0, 0, 2f; 1: ret")
	"2: neg x0, x0; b 1b\n"
	START(sizeless) "tbz x0, 0, 1f; mov x0, 1; ret; 1: mov x0, 2; ret\n"
	FUNCTION(odd_label, "mov x2, x30; adr x1, 1f; bl twice; 1: ret x2")
	FUNCTION(odd_faults, "udf 1; ret"));
#endif
// clang-format on

static void step_over_fault(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	STEP_OVER_FAULT((ucontext_t *)context);
}

int main(void)
{
	long (*const functions[])(long) = { odd_falls, odd_outer,  odd_inner,  odd_either,
					    odd_mixed, odd_nested, odd_detour, sizeless,
					    odd_label, odd_faults };

	sigaction(SIGILL,
		  &(struct sigaction){ .sa_sigaction = step_over_fault, .sa_flags = SA_SIGINFO },
		  NULL);
	for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
		long sum = 0;
		for (long n = 0; n < 60; n++)
			sum += functions[i](n);
		printf("%ld\n", sum);
	}
}
