// what: SIGSTOP must halt every thread of a probed process until SIGCONT, and lose no hit
// build: gcc -O2 -pthread
// attached: yes
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 1500
// expect: return 1500
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_long *heartbeat; // Shared with the watchers.
static atomic_int continued;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n; // Makes the function long enough for a jump patch.
	return copy + 1;
}

static void on_continue(int signo)
{
	continued++;
}

static void *beat(void *unused)
{
	for (;; usleep(1000))
		++*heartbeat;
	return unused;
}

// Runs in a child: stops the parent, and tells whether its heartbeat then fell silent.
static int halts(pid_t parent)
{
	int silent = 0;
	kill(parent, SIGSTOP);
	for (int tries = 0; tries < 20 && !silent; tries++) {
		long before = *heartbeat;
		usleep(150 * 1000);
		silent = *heartbeat == before;
	}
	kill(parent, SIGCONT);
	return silent;
}

int main(void)
{
	pthread_t thread;
	pid_t self = getpid();
	heartbeat = mmap(NULL, sizeof *heartbeat, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	signal(SIGCONT, on_continue);
	pthread_create(&thread, NULL, beat, NULL);
	for (int round = 1; round <= 3; round++) {
		int status;
		long calls = 0;
		if (fork() == 0)
			_exit(halts(self));
		while (calls < 500)
			calls = leaf(calls);
		wait(&status);
		for (int tries = 0; tries < 2000 && continued < round; tries++)
			usleep(1000);
		printf("halted %d continued %d\n", WEXITSTATUS(status), (int)continued);
	}
	puts("done");
}
