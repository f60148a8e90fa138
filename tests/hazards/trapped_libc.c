// what: libc has a trap on each instruction that starts, forks, spawns, signals or cancels a thread
// build: gcc -O2 -pthread
// trace: pid$target:lib*:*fork*:, pid$target:lib*:*clone*:, pid$target:lib*:*spawn*:,
// trace: pid$target:lib*:*sig*:, pid$target:lib*:pthread_*:, pid$target:lib*:*restore*:,
// trace: pid$target:lib*:*wait*:, pid$target:lib*:*pause*:, pid$target:lib*:*jmp*: { hits++; }
// trace: pid$target:a.out:leaf:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 12
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static __thread sigjmp_buf escape;

__attribute__((noipa)) int leaf(void)
{
	return 3;
}

static void on_signal(int number)
{
	if (number == SIGUSR1)
		siglongjmp(escape, 1);
}

static int status_of(pid_t child)
{
	int status = -1;

	if (child == 0)
		_exit(leaf());
	waitpid(child, &status, 0);
	return status;
}

static void *sleep_on(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void *do_everything(void *result)
{
	char *const argv[] = { "/bin/true", NULL };
	pthread_t sleeper;
	pid_t child;

	for (volatile int round = 0; round < 4; round++) {
		pthread_create(&sleeper, NULL, sleep_on, NULL);
		if (!sigsetjmp(escape, 1))
			raise(SIGUSR1);
		posix_spawn(&child, argv[0], NULL, NULL, argv, NULL);
		*(long *)result += status_of(child) + status_of(fork()) + leaf();
		pthread_cancel(sleeper);
		pthread_join(sleeper, NULL);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[3];
	long results[3] = { 0 };

	signal(SIGUSR1, on_signal);
	signal(SIGALRM, on_signal);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 5000 }, { 0, 5000 } }, NULL);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, do_everything, &results[i]);
	for (int i = 0; i < 3; i++) {
		pthread_join(threads[i], NULL);
		printf("%ld\n", results[i]);
	}
}
