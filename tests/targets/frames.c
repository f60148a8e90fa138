/* main() calls outer(), middle() and leaf(); `frames signal` reaches leaf() through a handler. */
// variant: frames-clang clang -O2 -g
// variant: frames-static gcc -O2 -static
// variant: frames-debug-only gcc -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables
// variant: frames-pointers-only gcc -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables
#include <alloca.h>
#include <signal.h>

#define KEEP __attribute__((noinline))

static volatile int calls;

KEEP void leaf(void)
{
	calls++;
}

KEEP void handler(int number)
{
	leaf(); // NOLINT(bugprone-signal-handler,cert-sig30-c)
	calls += number;
}

/* Its frame spans pages, and its size is not known until it runs. */
KEEP void middle(int by_signal)
{
	volatile char *room = alloca(9000 + calls);

	room[0] = 1;
	if (by_signal)
		(void)raise(SIGUSR1);
	else
		leaf();
	calls += room[0];
}

KEEP void outer(int by_signal)
{
	middle(by_signal);
	calls++;
}

int main(int argc, char **argv)
{
	(void)argv;
	(void)signal(SIGUSR1, handler);
	outer(argc > 1);
	return 0;
}
