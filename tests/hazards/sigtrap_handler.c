// what: the program handles SIGTRAPs of its own, and hits probes inside that handler, where it is blocked
// build: gcc -O2
// attached: yes
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return,
// trace: pid$target:a.out:own_trap:entry, pid$target:a.out:own_trap:return { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: leaf entry 100
// expect: leaf return 100
// expect: own_trap entry 50
// expect: own_trap return 50
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

static volatile long raised, executed;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n; // Makes the function long enough for a jump patch.
	return copy + 1;
}

__attribute__((noipa)) void own_trap(void)
{
#if defined(__x86_64__)
	__asm__ volatile("nop; int3; nop");
#elif defined(__aarch64__)
	__asm__ volatile("nop; brk 0; nop");
#endif
}

static void on_trap(int signo, siginfo_t *info, void *context)
{
	if (info->si_code == SI_TKILL) {
		raised = leaf(raised);
		return;
	}
	executed = leaf(executed);
#if defined(__aarch64__)
	((ucontext_t *)context)->uc_mcontext.pc += 4; // brk leaves the pc on itself.
#endif
}

int main(void)
{
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO },
		  NULL);
	for (int i = 0; i < 50; i++) {
		raise(SIGTRAP);
		own_trap();
	}
	printf("raised %ld executed %ld\n", raised, executed);
	puts("done");
}
