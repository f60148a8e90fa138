/*
 * crowd MODE CALLS: four workers at once each call step(worker, n) for n from 0.
 *
 *	threads   they are threads, and a timer keeps interrupting them
 *	forks     they are children, and two of them run exec first
 *	victims   they are children, which go on until they are killed; then the parent works
 *	turns     they are threads that take turns, and one turn in seven prints its number
 *	names     the first thread works alone, and changes its name in each way that there is
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 4, ROUNDS_OF_VICTIMS = 5 };

static long calls;
static pthread_t first_thread;

__attribute__((noipa)) long step(long worker, long n)
{
	volatile long sum = worker + n;

	return sum * 3;
}

static void *work(void *worker)
{
	for (long n = 0; n < calls; n++)
		step((long)worker, n);
	return NULL;
}

static void on_alarm(int signal)
{
	(void)signal;
}

static void run_threads(void *(*job)(void *))
{
	pthread_t threads[WORKERS];

	for (long i = 0; i < WORKERS; i++)
		pthread_create(&threads[i], NULL, job, (void *)i);
	for (long i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
}

static void run_forks(char **argv)
{
	work(NULL);
	for (long i = 0; i < WORKERS; i++) {
		if (fork() != 0)
			continue;
		if (i % 2)
			execl("/proc/self/exe", argv[0], "alone", argv[2], NULL);
		work((void *)i);
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
}

static void run_victims(void)
{
	volatile long *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t children[WORKERS];

	*progress = 0;
	for (long i = 0; i < WORKERS; i++)
		if ((children[i] = fork()) == 0)
			for (;;)
				step(1, (*progress)++ % calls);
	while (*progress < calls)
		usleep(1000);
	for (long i = 0; i < WORKERS; i++)
		kill(children[i], SIGKILL);
	while (wait(NULL) > 0)
		continue;
	work(NULL);
}

static void *take_turns(void *worker)
{
	static _Atomic long turn;

	for (long n = (long)worker; n < calls; n += WORKERS) {
		while (turn != n)
			sched_yield();
		step((long)worker, n);
		if (n % 7 == 0)
			dprintf(STDOUT_FILENO, "own %ld\n", n);
		turn++;
	}
	return NULL;
}

static void *rename_first_thread(void *name)
{
	pthread_setname_np(pthread_self(), "helper");
	pthread_setname_np(first_thread, name);
	return NULL;
}

static int run_names(void)
{
	pthread_t helper;

	work(NULL);
	prctl(PR_SET_NAME, "by-prctl");
	work(NULL);
	first_thread = pthread_self();
	pthread_create(&helper, NULL, rename_first_thread, "by-another");
	pthread_join(helper, NULL);
	work(NULL);

	int fd = open("/proc/self/comm", O_WRONLY);
	work(NULL);
	if (write(fd, "by-file", strlen("by-file")) < 0)
		return 1;
	work(NULL);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	calls = atol(argv[2]);
	if (strcmp(argv[1], "names") == 0)
		return run_names();
	signal(SIGALRM, on_alarm);
	if (strcmp(argv[1], "threads") == 0)
		setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 20000 } }, NULL);
	if (strcmp(argv[1], "threads") == 0)
		run_threads(work);
	else if (strcmp(argv[1], "turns") == 0)
		run_threads(take_turns);
	else if (strcmp(argv[1], "forks") == 0)
		run_forks(argv);
	else if (strcmp(argv[1], "victims") == 0)
		for (int i = 0; i < ROUNDS_OF_VICTIMS; i++)
			run_victims();
	else
		work(NULL);
	return 0;
}
