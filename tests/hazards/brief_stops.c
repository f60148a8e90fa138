// what: each SIGSTOP is followed at once by one SIGCONT, which must not be lost while a probe is passed
// build: gcc -O2
// trace: pid$target:a.out:leaf:entry { @calls = count(); }
// trace: END { clear(@calls); printa("%@d\n", @calls); }
// expect: 0
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 300, PATIENCE = 20000 };

static struct {
	atomic_long calls;
	atomic_int is_done, lost;
} * shared;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n;

	return copy;
}

static int moves_on(void)
{
	long before = shared->calls;

	for (int i = 0; i < PATIENCE && shared->calls < before + 10; i++)
		usleep(200);
	return shared->calls >= before + 10;
}

static void pester(pid_t victim)
{
	for (int round = 0; round < ROUNDS && !shared->lost; round++) {
		kill(victim, SIGSTOP);
		usleep(round % 50);
		kill(victim, SIGCONT);
		shared->lost = !moves_on();
	}
	shared->is_done = 1;
	kill(victim, SIGCONT);
	_exit(0);
}

int main(void)
{
	pid_t self = getpid();

	shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (fork() == 0)
		pester(self);
	while (!shared->is_done)
		shared->calls += leaf(1);
	wait(NULL);
	printf("lost %d\n", shared->lost);
}
