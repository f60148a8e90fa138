// what: a trap taken while SIGTRAP is blocked or ignored makes the kernel unblock it and reset its action
// build: gcc -O2
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 300
// expect: return 300
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n; // Makes the function long enough for a jump patch.
	return copy + 1;
}

static void on_trap(int signo)
{
	handled++;
}

static void work_and_report(const char *phase)
{
	long calls = 0;
	while (calls < 100)
		calls = leaf(calls);

	sigset_t mask;
	struct sigaction action;
	sigprocmask(SIG_BLOCK, NULL, &mask);
	sigaction(SIGTRAP, NULL, &action);
	dprintf(1, "%s: blocked %d ignored %d caught %d\n", phase, sigismember(&mask, SIGTRAP),
		action.sa_handler == SIG_IGN, action.sa_handler == on_trap);
}

int main(void)
{
	sigset_t all, before;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	work_and_report("blocked");

	signal(SIGTRAP, on_trap);
	sigprocmask(SIG_BLOCK, &all, NULL);
	work_and_report("blocked with a handler");
	raise(SIGTRAP);
	dprintf(1, "handled while blocked %d\n", handled);
	sigprocmask(SIG_SETMASK, &before, NULL);
	dprintf(1, "handled once unblocked %d\n", handled);

	signal(SIGTRAP, SIG_IGN);
	work_and_report("ignored");
	raise(SIGTRAP);
	dprintf(1, "done\n");
}
