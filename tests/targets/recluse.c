/*
 * recluse closed|jailed|replaced: makes many calls in two threads, withdraws in that way, and makes
 * more. The last closes its memory while the other thread runs exec.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 3000 };

static atomic_bool is_replacing;

static void *call(void *unused)
{
	for (int i = 0; i < CALLS; i++)
		getppid();
	return unused;
}

static void *replace(void *unused)
{
	static char *words[100000] = { "true" }; /* so many that the call takes a while */

	for (size_t i = 1; i + 1 < sizeof words / sizeof *words; i++)
		words[i] = "x";
	is_replacing = true;
	execv("/bin/true", words);
	return unused;
}

static void close_during_exec(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, replace, NULL);
	while (!is_replacing)
		continue;
	usleep(2000);
	prctl(PR_SET_DUMPABLE, 0);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	pthread_t thread;
	int status;

	(void)puts("ready");
	(void)fflush(stdout);
	(void)getchar();
	call(NULL);
	if (argc > 1 && strcmp(argv[1], "replaced") == 0)
		close_during_exec();
	pthread_create(&thread, NULL, call, NULL);
	if (argc > 1 && strcmp(argv[1], "jailed") == 0) {
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 1, &allow });
	} else {
		prctl(PR_SET_DUMPABLE, 0);
	}
	pthread_join(thread, NULL);
	call(NULL);
	if (fork() == 0)
		_exit(getppid() == 0);
	wait(&status);
	return status;
}
