/* filtered MODE: system calls made in the ways that matter to -x seccomp. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 2000 };

static pthread_barrier_t barrier;
static volatile int sent, handled;

static const char *outcome_of(long number)
{
	return syscall(number) < 0 ? strerror(errno) : "works";
}

/* Each stop is a voluntary context switch. */
static void count_stops(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_SELF, &before);
	for (int i = 0; i < MANY; i++)
		syscall(SYS_getuid);
	getrusage(RUSAGE_SELF, &after);
	puts(after.ru_nvcsw - before.ru_nvcsw < MANY / 2 ? "free" : "stopped");
	printf("getppid %s\n", outcome_of(SYS_getppid));
}

/* It refuses getppid, and wants a tracer for getgid and getegid, which makes them fail too. */
static void install_own_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getgid, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getegid, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_TRACE),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) != 0)
		abort();
}

static void *try_calls(void *waits)
{
	if (waits)
		pthread_barrier_wait(&barrier);
	printf("getppid %s\n", outcome_of(SYS_getppid));
	printf("getgid %s\n", outcome_of(SYS_getgid));
	printf("getegid %s\n", outcome_of(SYS_getegid));
	return NULL;
}

static void try_calls_in_thread(void (*meanwhile)(void))
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, try_calls, &barrier);
	if (meanwhile)
		meanwhile();
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
}

/* The child outlives its parent, and makes its calls when its input ends. */
static void leave_child(int waits)
{
	pid_t child = fork();

	if (child == 0) {
		printf("child %d\n", getpid());
		while (getchar() != EOF)
			continue;
		try_calls(NULL);
	} else if (waits) {
		waitpid(child, NULL, 0);
	}
}

static void on_signal(int number)
{
	handled++;
}

static void *send_signals(void *unused)
{
	while (sent < MANY) {
		sent++;
		kill(getpid(), SIGUSR1);
		while (handled < sent)
			usleep(20);
	}
	return NULL;
}

/* While the first thread blocks the signal, the sender has to get it. */
static void block_signal_by_turns(void)
{
	pthread_t sender;
	sigset_t set;

	install_own_filter();
	signal(SIGUSR1, on_signal);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	pthread_create(&sender, NULL, send_signals, NULL);
	while (handled < MANY) {
		pthread_sigmask(SIG_BLOCK, &set, NULL);
		for (int awaited = sent; handled < awaited;)
			usleep(20);
		pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	}
	puts("all handled");
}

__attribute__((constructor)) static void before_main(void)
{
	if (getenv("FILTER_EARLY"))
		install_own_filter();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (strcmp(mode, "count") == 0) {
		count_stops();
	} else if (strcmp(mode, "own") == 0) {
		try_calls_in_thread(install_own_filter);
	} else if (strcmp(mode, "blocking") == 0) {
		block_signal_by_turns();
	} else if (strcmp(mode, "closed") == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		try_calls_in_thread(NULL);
	} else if (strcmp(mode, "orphan") == 0 || strcmp(mode, "parent") == 0) {
		leave_child(*mode == 'p');
	} else {
		try_calls(NULL);
	}
	return 0;
}
