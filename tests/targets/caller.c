/*
 * caller MODE: makes enough system calls for hooks to take over, then more in some awkward way.
 * It prints how often it has called getppid, and anything that has gone wrong.
 *
 *	threads     in four threads, by libc and by syscall(), and in a timer's handler
 *	generated   also from code that it makes, and from a library that it loads
 *	mapping     in four threads, while it maps memory for code
 *	sleeps      beside calls that are restarted, fail with EINTR, time out and are cancelled
 *	children    also in a child, and after an exec
 *	serve       again for each line of input
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CALLS = 3000, THREADS = 4, TIMEOUT_MS = 200 };

static atomic_long calls;
static atomic_int sleeper_tid;
static int ends[2], poller;

static void check(bool holds, const char *what)
{
	if (!holds)
		printf("wrong: %s\n", what);
}

static void *call_often(void *unused)
{
	struct epoll_event event;
	char byte;

	for (int i = 0; i < CALLS; i++) {
		check(getppid() == syscall(SYS_getppid), "getppid");
		check(read(-1, &byte, 1) == -1 && errno == EBADF, "read");
		check(epoll_wait(poller, &event, 1, 0) == 0, "epoll_wait");
		calls += 2;
	}
	return unused;
}

static void on_signal(int signal)
{
	(void)signal;
	getppid();
	calls++;
}

static void handle(int signal, int flags)
{
	sigaction(signal, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = flags }, NULL);
}

/* The timer is set anew at each round, so that a slow tracer cannot starve the thread. */
static void *call_amid_signals(void *unused)
{
	for (int i = 0; i < CALLS / 10; i++) {
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1 + i % 40 }, NULL);
		for (int k = 0; k < 100; k++, calls++)
			getppid();
	}
	return call_often(unused);
}

static void in_threads(void)
{
	pthread_t threads[THREADS];

	handle(SIGALRM, SA_RESTART);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, i ? call_often : call_amid_signals, NULL);
	call_amid_signals(NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	signal(SIGALRM, SIG_IGN);
}

static void from_generated_code(void)
{
	static const unsigned char code[] = { 0xb8, SYS_getppid, 0, 0, 0, 0x0f, 0x05, 0xc3 };

	check(dlopen("libm.so.6", RTLD_NOW), "dlopen");
	call_often(NULL);

	void *page =
		mmap(NULL, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, code, sizeof code);
	mprotect(page, sizeof code, PROT_READ | PROT_EXEC);
	for (int i = 0; i < CALLS; i++, calls++)
		((long (*)(void))page)();
	call_often(NULL);
}

/* Each mapping ends the hooks, while the other threads are in them. */
static void beside_new_code(void)
{
	pthread_t threads[THREADS];

	for (int round = 0; round < 3; round++) {
		long start = calls;

		for (int i = 0; i < THREADS; i++)
			pthread_create(&threads[i], NULL, call_often, NULL);
		while (calls - start < (long)THREADS * CALLS)
			usleep(100);
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
	}
}

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *read_byte(void *unused)
{
	char byte;

	(void)unused;
	sleeper_tid = gettid();
	return (void *)(read(ends[0], &byte, 1) < 0 ? -(long)errno : 1);
}

static void *time_out(void *unused)
{
	struct epoll_event event;
	long start = milliseconds();

	sleeper_tid = gettid();
	check(epoll_wait(poller, &event, 1, TIMEOUT_MS) == 0, "the result of a timeout");
	check(milliseconds() - start >= TIMEOUT_MS, "the length of a timeout");
	sleeper_tid = 0;
	return unused;
}

static bool is_asleep(void)
{
	char path[64], text[256] = "";

	snprintf(path, sizeof path, "/proc/self/task/%d/stat", sleeper_tid);

	FILE *file = fopen(path, "r");
	if (file && fgets(text, sizeof text, file))
		fclose(file);
	return strstr(text, ") S ");
}

static pthread_t start_sleeper(void)
{
	pthread_t thread;

	sleeper_tid = 0;
	pthread_create(&thread, NULL, read_byte, NULL);
	while (!is_asleep())
		usleep(1000);
	return thread;
}

static void check_end(pthread_t thread, void *expected, const char *what)
{
	void *result;

	pthread_join(thread, &result);
	check(result == expected, what);
}

static void beside_sleepers(void)
{
	pthread_t thread;

	check(pipe(ends) == 0, "pipe");
	handle(SIGUSR1, SA_RESTART);
	handle(SIGUSR2, 0);
	thread = start_sleeper();
	pthread_cancel(thread); /* this loads a library */
	check_end(thread, PTHREAD_CANCELED, "cancellation");

	thread = start_sleeper();
	call_often(NULL);
	pthread_cancel(thread);
	check_end(thread, PTHREAD_CANCELED, "cancellation");

	thread = start_sleeper();
	pthread_cancel(thread);
	check_end(thread, PTHREAD_CANCELED, "cancellation");

	thread = start_sleeper();
	pthread_kill(thread, SIGUSR2);
	check_end(thread, (void *)-EINTR, "interruption");

	long before = calls;
	thread = start_sleeper();
	pthread_kill(thread, SIGUSR1);
	while (calls == before)
		usleep(1000);
	check(write(ends[1], "", 1) == 1, "write");
	check_end(thread, (void *)1, "restart");

	pthread_create(&thread, NULL, time_out, NULL);
	for (int i = 0; i < 10; i++) {
		usleep(TIMEOUT_MS * 100 / 2);
		kill(getpid(), SIGWINCH);
	}
	pthread_join(thread, NULL);
}

static void in_children(const char *name)
{
	for (int runs_exec = 0; runs_exec < 2; runs_exec++) {
		if (fork() == 0) {
			if (runs_exec)
				execl("/proc/self/exe", name, "quietly", NULL);
			call_often(NULL);
			_exit(0);
		}
		wait(NULL);
		calls += 2L * CALLS;
	}
}

static void serve(void)
{
	char line[16];

	do {
		in_threads();
		puts("ready");
		fflush(stdout);
	} while (fgets(line, sizeof line, stdin));
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";

	poller = epoll_create1(0);
	call_often(NULL);
	if (strcmp(mode, "threads") == 0)
		in_threads();
	else if (strcmp(mode, "generated") == 0)
		from_generated_code();
	else if (strcmp(mode, "mapping") == 0)
		beside_new_code();
	else if (strcmp(mode, "sleeps") == 0)
		beside_sleepers();
	else if (strcmp(mode, "children") == 0)
		in_children(argv[0]);
	else if (strcmp(mode, "serve") == 0)
		serve();
	else
		return 0;
	printf("%ld calls\n", (long)calls);
	return 0;
}
