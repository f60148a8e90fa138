// what: a displaced instruction faults, and the handler mends the cause or jumps away
// build: gcc -O2 -D_GNU_SOURCE
// attached: yes
// trace: pid$target:a.out:load:entry, pid$target:a.out:load:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 200
// expect: return 100
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__)
#define PC(context) ((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP]
#define LOAD "mov (%rdi), %rax; ret"
#else
#define PC(context) ((ucontext_t *)(context))->uc_mcontext.pc
#define LOAD "ldr x0, [x0]; ret"
#endif

__asm__(".text\n.p2align 4\n.globl load\n.type load, %function\nload: " LOAD
	"\n.size load, . - load");
long load(const long *address);

static long *page;
static sigjmp_buf escape;
static volatile int faults, at_true_pc;

static void on_fault(int number, siginfo_t *info, void *context)
{
	faults++;
	at_true_pc += (unsigned long)PC(context) == (unsigned long)load;
	if (info->si_addr != page)
		siglongjmp(escape, 1);
	mprotect(page, getpagesize(), PROT_READ);
}

int main(void)
{
	page = mmap(NULL, getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
		  NULL);
	for (volatile int i = 0; i < 100; i++)
		if (sigsetjmp(escape, 1) == 0)
			load(NULL);
	for (int i = 0; i < 100; i++) {
		mprotect(page, getpagesize(), PROT_NONE);
		load(page);
	}
	printf("faults %d at the true pc %d\n", faults, at_true_pc);
}
