// what: displaced calls and pushes make the stack grow, and at last overflow it
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:call_first:entry, pid$target:a.out:push_first:entry { @[probefunc] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: call_first 65
// expect: push_first 65
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name          \
		":\n" body "\n.size " #name ", . - " #name)

FUNCTION(nothing, "ret");
FUNCTION(call_first, "call nothing; ret");
FUNCTION(push_first, "push %rbx; pop %rbx; ret");

// Calls the function so that its own first store is the first on a page, `depth` bytes down.
FUNCTION(call_on_fresh_page, "push %rbp; mov %rsp, %rbp; sub %rsi, %rsp; and $-4096, %rsp\n"
			     "add $8, %rsp; call *%rdi; leave; ret");

// Jumps to the function with a stack pointer that leads nowhere.
FUNCTION(enter_without_stack, "mov $4096, %rsp; jmp *%rdi");

void call_first(void), push_first(void);
void call_on_fresh_page(void (*function)(void), long depth);
void enter_without_stack(void (*function)(void));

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
