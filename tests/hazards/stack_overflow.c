// what: displaced calls and pushes make the stack grow, and at last overflow it
// build: gcc -O2
// attached: yes
// trace: pid$target:a.out:call_first:entry, pid$target:a.out:push_first:entry { @[probefunc] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: call_first 65
// expect: push_first 65
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", %function\n" #name          \
		":\n" body "\n.size " #name ", . - " #name)

void call_first(void), push_first(void);

// Calls the function so that its own first store is the first on a page, `depth` bytes down.
void call_on_fresh_page(void (*function)(void), long depth);

// Jumps to the function with a stack pointer that leads nowhere.
void enter_without_stack(void (*function)(void));

FUNCTION(nothing, "ret");
#if defined(__x86_64__)
FUNCTION(call_first, "call nothing; ret");
FUNCTION(push_first, "push %rbx; pop %rbx; ret");
FUNCTION(call_on_fresh_page, "push %rbp; mov %rsp, %rbp; sub %rsi, %rsp; and $-4096, %rsp\n"
			     "add $8, %rsp; call *%rdi; leave; ret");
FUNCTION(enter_without_stack, "mov $4096, %rsp; jmp *%rdi");
#elif defined(__aarch64__)
FUNCTION(call_first, "str x30, [sp, -16]!; bl nothing; ldr x30, [sp], 16; ret");
FUNCTION(push_first, "stp x29, x30, [sp, -16]!; ldp x29, x30, [sp], 16; ret");
FUNCTION(call_on_fresh_page, "stp x29, x30, [sp, -16]!; mov x29, sp; sub x1, x29, x1\n"
			     "and sp, x1, -4096; blr x0; mov sp, x29; ldp x29, x30, [sp], 16; ret");
FUNCTION(enter_without_stack, "mov x1, 4096; mov sp, x1; br x0");
#endif

static sigjmp_buf escape;
static char signal_stack[1 << 16];

static void on_fault(int number)
{
	siglongjmp(escape, 1);
}

int main(void)
{
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault, .sa_flags = SA_ONSTACK },
		  NULL);
	for (long i = 0; i < 128; i++)
		call_on_fresh_page(i % 2 ? call_first : push_first, (1 << 20) + i * 16384);
	if (sigsetjmp(escape, 1) == 0)
		enter_without_stack(call_first);
	if (sigsetjmp(escape, 1) == 0)
		enter_without_stack(push_first);
	puts("done");
}
