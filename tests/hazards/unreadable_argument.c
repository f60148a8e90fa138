// what: copyin faults in a hot function while the program catches, blocks or ignores SIGSEGV
// build: gcc -O2
// flags: -x noerror
// trace: pid$target:a.out:leaf:entry { @[copyinstr(arg0)] = count(); }
// trace: ERROR { @["fault"] = count(); } END { printa("%s %@d\n", @); }
// expect: good 1960
// expect: fault 40
#include <signal.h>
#include <stdio.h>

static volatile int caught;

__attribute__((noipa)) long leaf(const char *text)
{
	volatile long address = (long)text;

	return address;
}

static void on_fault(int signal)
{
	caught++;
}

static void round_of_calls(void)
{
	struct sigaction action;
	sigset_t mask;

	for (int n = 0; n < 500; n++)
		leaf(n % 50 == 49 ? (const char *)8 : "good");
	sigaction(SIGSEGV, NULL, &action);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	printf("caught %d, catches %d, ignores %d, blocks %d\n", caught,
	       action.sa_handler == on_fault, action.sa_handler == SIG_IGN,
	       sigismember(&mask, SIGSEGV));
}

int main(void)
{
	sigset_t all, none;

	sigfillset(&all);
	signal(SIGSEGV, on_fault);
	round_of_calls();
	sigprocmask(SIG_BLOCK, &all, &none);
	round_of_calls();
	sigprocmask(SIG_SETMASK, &none, NULL);
	round_of_calls();
	signal(SIGSEGV, SIG_IGN);
	round_of_calls();
}
