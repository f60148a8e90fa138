/*
 * Computes, starts threads, forks, spawns, loads a library, signals itself and sleeps, all at once,
 * and checks each result. It answers a line of input once every job has made one more round:
 * "intact", or the first thing that went wrong.
 */
// build: gcc -O2 -g -pthread -D_GNU_SOURCE
// lib: -O2
#define KEEP __attribute__((noipa))

#ifdef LIB

KEEP long plugin(long n)
{
	return 3 * n;
}

#else

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The first failure is kept, since others may follow from it. */
#define CHECK(holds) ((holds) || harm ? (void)0 : (void)(harm = #holds))

enum { SLEEP_MS = 5, CHILD_STATUS = 42 };

static const char *_Atomic harm;
static _Thread_local volatile long last_value, traps;

KEEP double scale(double x, long n)
{
	return x * (double)n + 0.5;
}

KEEP long work(long n)
{
	char *text = malloc(32);

	snprintf(text, 32, "%ld", n);
	n = atol(text);
	free(text);
	return n;
}

static void on_queued(int number, siginfo_t *info, void *context)
{
	CHECK(scale(1, info->si_value.sival_int) == info->si_value.sival_int + 0.5);
	last_value += info->si_value.sival_int;
}

static void on_trap(int number)
{
	traps += scale(2, 2) == 4.5;
}

static void compute(long round)
{
	for (long i = round; i < round + 20; i++)
		CHECK(work(i) == i && scale(2, i) == 2 * (double)i + 0.5);
}

static void *compute_once(void *unused)
{
	CHECK(work(7) == 7);
	return NULL;
}

static void start_thread(long round)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, compute_once, NULL) && !pthread_join(thread, NULL));
}

static int ends_with(pid_t child, int expected)
{
	int status;

	return waitpid(child, &status, 0) == child && WIFEXITED(status) &&
	       WEXITSTATUS(status) == expected;
}

static void fork_child(long round)
{
	pid_t forked = fork();

	if (forked == 0)
		_exit((int)work(CHILD_STATUS));
	CHECK(ends_with(forked, CHILD_STATUS));
}

/*
 * The child ends only once posix_spawn() has unblocked signals. A blocked SIGCHLD is not ignored,
 * and would interrupt another thread's sleep with no tracer there.
 */
static void spawn_child(long round)
{
	posix_spawn_file_actions_t actions;
	pid_t spawned = -1;
	int ends[2];

	CHECK(!pipe2(ends, O_CLOEXEC));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	CHECK(!posix_spawn(&spawned, "/bin/cat", &actions, NULL, (char *[]){ "cat", NULL },
			   environ));
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	close(ends[1]);
	CHECK(ends_with(spawned, 0));
}

static void load_library(long round)
{
	void *library = dlopen("libsoak.so", RTLD_NOW);
	long (*plugin)(long) = library ? dlsym(library, "plugin") : NULL;

	CHECK(plugin && plugin(round) == 3 * round && !dlclose(library));
}

static void signal_self(long round)
{
	last_value = traps = 0;
	pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){ .sival_int = 1000 });
	pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){ .sival_int = 1 });
	raise(SIGTRAP);
	CHECK(last_value == 1001 && traps == 1);
}

static void work_with_signals_blocked(long round)
{
	sigset_t all, before, during;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	CHECK(work(round) == round);
	pthread_sigmask(SIG_SETMASK, &before, &during);
	CHECK(sigismember(&during, SIGTRAP) && !sigismember(&before, SIGTRAP));
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void sleep_undisturbed(long round)
{
	struct epoll_event event;
	int poller = epoll_create1(EPOLL_CLOEXEC);
	long start = now_ms();

	CHECK(epoll_wait(poller, &event, 1, SLEEP_MS) == 0);
	CHECK(now_ms() - start >= SLEEP_MS);
	close(poller);
}

static struct job {
	void (*run)(long round);
	unsigned pause_us;
	atomic_long rounds;
} jobs[] = {
	{ compute, 50 },          { compute, 50 },
	{ start_thread, 500 },    { fork_child, 3000 },
	{ spawn_child, 5000 },    { load_library, 3000 },
	{ signal_self, 200 },     { work_with_signals_blocked, 200 },
	{ sleep_undisturbed, 0 },
};
static struct job *const jobs_end = jobs + sizeof jobs / sizeof *jobs;

static void *repeat(void *argument)
{
	for (struct job *job = argument;; job->rounds++) {
		job->run(job->rounds);
		CHECK(usleep(job->pause_us) == 0);
	}
}

static void await_one_more_round(void)
{
	for (struct job *job = jobs; job < jobs_end; job++)
		for (long seen = job->rounds; job->rounds == seen;)
			usleep(200);
}

int main(void)
{
	pthread_t thread;
	char line[16];

	sigaction(SIGRTMIN,
		  &(struct sigaction){ .sa_sigaction = on_queued, .sa_flags = SA_SIGINFO }, NULL);
	signal(SIGTRAP, on_trap);
	for (struct job *job = jobs; job < jobs_end; job++)
		pthread_create(&thread, NULL, repeat, job);
	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof line, stdin)) {
		await_one_more_round();
		puts(harm ? harm : "intact");
	}
	_exit(0);
}

#endif
