/*
 * meddler scribble SEED: overwrites the memory that it shares with the tracer, between calls.
 * meddler syscalls:      makes many calls through syscall() and sigprocmask().
 * meddler serve:         calls work() in threads, handlers and children until its input closes.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_MAPPINGS = 16 };

static atomic_int done, wrong;

__attribute__((noipa)) long work(long n)
{
	volatile long triple = 3 * n;

	return triple;
}

static void scribble_on(unsigned char *bytes, size_t size)
{
	for (size_t page = 0; page < size && page < 8 << 20; page += 4096)
		for (int i = 0; i < 8; i++)
			bytes[page + random() % 2048] = random();
}

static int scribble(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	size_t lows[MOST_MAPPINGS], highs[MOST_MAPPINGS];
	int count = 0;

	for (long n = 0; n < 1000; n++)
		work(n);
	while (count < MOST_MAPPINGS && fgets(line, sizeof line, maps)) {
		char *end;

		lows[count] = strtoul(line, &end, 16);
		highs[count] = strtoul(end + 1, NULL, 16);
		count += strstr(line, "/memfd:udtrace") != NULL;
	}
	fclose(maps);
	printf("scribbling on %d\n", count);
	fflush(stdout);
	for (int i = 0; i < count; i++)
		scribble_on((unsigned char *)lows[i], highs[i] - lows[i]);
	for (long n = 0; n < 1000 && random() % 2000; n++)
		work(n);
	return 0;
}

static int make_syscalls(long count)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	for (long n = 0; n < count; n++) {
		syscall(SYS_getppid);
		sigprocmask(n % 2 ? SIG_UNBLOCK : SIG_BLOCK, &set, NULL);
	}
	return (int)work(0);
}

static void on_timer(int signal)
{
	wrong += work(signal) != 3L * signal;
}

static void *work_once(void *unused)
{
	wrong += work(5) != 15;
	return unused;
}

static void *work_on(void *unused)
{
	for (long n = 0; !done; n++)
		wrong += work(n) != 3 * n;
	return unused;
}

/* It sets the timer too, which can then never come faster than a slow tracer can handle. */
static void *breed(void *unused)
{
	for (pthread_t thread; !done; usleep(1000)) {
		pid_t child = fork();
		int status = -1;

		if (child == 0)
			_exit(work(2) != 6);
		waitpid(child, &status, 0);
		wrong += status != 0;
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 300 }, NULL);
		if (pthread_create(&thread, NULL, work_once, NULL) == 0)
			pthread_join(thread, NULL);
	}
	return unused;
}

/* It answers each line of input, after a round of everything that it does. */
static int serve(void)
{
	void *(*jobs[])(void *) = { work_on, breed };
	pthread_t threads[2];
	char line[16];

	signal(SIGALRM, on_timer);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, jobs[i], NULL);
	do {
		make_syscalls(1000);
		raise(SIGALRM);
		puts("ready");
		fflush(stdout);
	} while (fgets(line, sizeof line, stdin));
	done = 1;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	puts(wrong ? "harmed" : "intact");
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3) {
		srandom(atoi(argv[2]));
		return scribble();
	}
	return argc == 2 && strcmp(argv[1], "serve") == 0 ? serve() : make_syscalls(10000);
}
