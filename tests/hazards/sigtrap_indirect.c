// what: SIGTRAP is blocked by syscall(), a context and a handler's mask, and ignored across exec
// build: gcc -O2
// attached: yes
// trace: pid$target:a.out:leaf:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 9
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static ucontext_t caller, coroutine;
static char stack[1 << 17];

__attribute__((noipa)) void leaf(void)
{
	__asm__ volatile("nop");
}

static void report(const char *when)
{
	struct sigaction action;
	sigset_t mask;

	leaf();
	sigprocmask(SIG_BLOCK, NULL, &mask);
	sigaction(SIGTRAP, NULL, &action);
	dprintf(1, "%s: blocked %d, ignored %d, default %d\n", when, sigismember(&mask, SIGTRAP),
		action.sa_handler == SIG_IGN, action.sa_handler == SIG_DFL);
}

static void on_signal(int number)
{
	report("in a handler");
}

static void in_coroutine(void)
{
	report("in a context");
}

static void block_in_three_ways(void)
{
	unsigned long bit = 1UL << (SIGTRAP - 1);
	struct sigaction action = { .sa_handler = on_signal };

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &bit, NULL, sizeof bit);
	report("after syscall()");
	syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, NULL, sizeof bit);

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	coroutine.uc_link = &caller;
	sigaddset(&coroutine.uc_sigmask, SIGTRAP);
	makecontext(&coroutine, in_coroutine, 0);
	swapcontext(&caller, &coroutine);
	report("after a context");

	sigfillset(&action.sa_mask);
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	report("after a handler");
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		report("after exec");
		return 0;
	}
	sigaction(SIGTRAP, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESETHAND },
		  NULL);
	block_in_three_ways();
	raise(SIGTRAP);
	report("after a handler for one time");

	signal(SIGTRAP, SIG_IGN);
	leaf();
	if (fork() == 0) {
		report("in a child");
		return 0;
	}
	wait(NULL);
	execl(argv[0], argv[0], "again", NULL);
}
