// what: SIGSTOP and SIGCONT rain on a process while it forks, starts threads and takes signals in probes
// build: gcc -O2 -pthread
// trace: pid$target:a.out:leaf:entry /arg0/ { @entries = count(); }
// trace: pid$target:a.out:leaf:return /arg1/ { @returns = count(); }
// trace: END { printa("%@d in\n", @entries); printa("%@d out\n", @returns); }
// expect: 6000 in
// expect: 6000 out
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 20, CALLS = 100 };

// The storm ends at last, since it may leave a slow machine no time for the work.
enum { MOST_STOPS = 1000, MOST_ALARMS = 1000 };

static _Atomic int failures, alarms;

__attribute__((noipa)) long leaf(long counts)
{
	volatile long copy = counts;

	return copy;
}

static void on_signal(int number)
{
	leaf(0);
	if (number == SIGALRM && ++alarms == MOST_ALARMS)
		setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

static void *call_leaf(void *unused)
{
	for (int i = 0; i < CALLS; i++)
		failures += leaf(1) != 1;
	raise(SIGTRAP);
	return NULL;
}

// The child must stop once, go on when it is told to, and end well.
static void fork_and_stop(void)
{
	int status;
	pid_t child = fork();

	if (child == 0) {
		raise(SIGSTOP);
		_exit((int)leaf(0));
	}
	failures += waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status);
	kill(child, SIGCONT);
	failures += waitpid(child, &status, 0) != child || status != 0;
}

static void *work(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		pthread_t thread;

		pthread_create(&thread, NULL, call_leaf, NULL);
		fork_and_stop();
		pthread_join(thread, NULL);
	}
	return NULL;
}

static void rain_on(pid_t victim)
{
	for (unsigned i = 0; i < MOST_STOPS && getppid() == victim; i++) {
		kill(victim, SIGSTOP);
		usleep(i % 4 * 100);
		kill(victim, SIGCONT);
		usleep(1000 + i % 7 * 300);
	}
	_exit(0);
}

int main(void)
{
	pid_t self = getpid();
	pthread_t threads[THREADS];

	signal(SIGALRM, on_signal);
	signal(SIGTRAP, on_signal);
	if (fork() == 0)
		rain_on(self);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("failures %d\n", failures);
}
