/* locks SCENE: uses the lock `gate` or `table` in a known order. */
// variant: locks-static gcc -O2 -g -pthread -static
#define _GNU_SOURCE // NOLINT(*-reserved-identifier,cert-dcl*)
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static atomic_int rival_tid, signals_caught;
static stack_t rival_signal_stack = { .ss_flags = SS_DISABLE };
static sigjmp_buf way_out;
static const struct timespec long_ago = { 1, 0 };

static char *read_of_rival(const char *name, char text[static 256])
{
	(void)snprintf(text, 256, "/proc/self/task/%d/%s", rival_tid, name);

	FILE *file = fopen(text, "r");
	if (!file || !fgets(text, 256, file))
		*text = '\0';
	if (file)
		(void)fclose(file);
	return text;
}

/* It may also sleep for a lock of the tracer's. */
static int rival_sleeps(void)
{
	char text[256], *rest;
	long number = strtol(read_of_rival("syscall", text), &rest, 10);
	uintptr_t futex = strtoul(rest, NULL, 16);

	return number == SYS_futex &&
	       (futex == (uintptr_t)&gate || futex - (uintptr_t)&table < sizeof table) &&
	       strstr(read_of_rival("stat", text), ") S ");
}

static void *rival(void *lock)
{
	sigaltstack(&rival_signal_stack, NULL);
	rival_tid = gettid();
	if (lock == &gate) {
		pthread_mutex_lock(&gate);
		pthread_mutex_unlock(&gate);
	} else {
		pthread_rwlock_wrlock(&table);
		pthread_rwlock_unlock(&table);
	}
	return NULL;
}

static pthread_t start_blocked_rival(void *lock)
{
	pthread_t thread;

	pthread_create(&thread, NULL, rival, lock);
	while (!rival_sleeps())
		sched_yield();
	return thread;
}

static void contend(void)
{
	pthread_mutex_lock(&gate);

	pthread_t thread = start_blocked_rival(&gate);
	pthread_mutex_unlock(&gate);
	pthread_join(thread, NULL);
}

static void share(void)
{
	pthread_rwlock_rdlock(&table);

	pthread_t thread = start_blocked_rival(&table);
	pthread_rwlock_unlock(&table);
	pthread_join(thread, NULL);
}

static void recurse(void)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&gate, &attributes);
	pthread_mutex_lock(&gate);
	printf("%d\n", pthread_mutex_trylock(&gate));
	for (int i = 0; i < 3; i++)
		printf("%d\n", pthread_mutex_unlock(&gate));
}

static void time_out(void)
{
	pthread_mutex_lock(&gate);
	printf("%d\n", pthread_mutex_trylock(&gate));
	printf("%d\n", pthread_mutex_timedlock(&gate, &long_ago));
	printf("%d\n", pthread_cond_timedwait(&never, &gate, &long_ago));
	pthread_mutex_unlock(&gate);
}

static void on_signal_take_another(int number)
{
	static pthread_mutex_t other = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&other);
	pthread_mutex_unlock(&other);
	signals_caught = number;
}

/* The rival's handler runs on a part of the main stack, which lies above the rival's own. */
static void interrupt(void)
{
	char room[1 << 16];
	struct sigaction action = { .sa_handler = on_signal_take_another, .sa_flags = SA_ONSTACK };

	rival_signal_stack = (stack_t){ .ss_sp = room, .ss_size = sizeof room };
	sigaction(SIGUSR1, &action, NULL);
	pthread_mutex_lock(&gate);

	pthread_t thread = start_blocked_rival(&gate);
	pthread_kill(thread, SIGUSR1);
	while (!signals_caught)
		sched_yield();
	pthread_mutex_unlock(&gate);
	pthread_join(thread, NULL);
	rival_signal_stack.ss_sp = NULL;
}

static void on_signal_give_up(int number)
{
	siglongjmp(way_out, number);
}

static void *interrupt_sleeper(void *unused)
{
	while (!rival_sleeps())
		sched_yield();
	tgkill(getpid(), rival_tid, SIGUSR1);
	return unused;
}

static void abandon(void)
{
	pthread_t thread;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal_give_up }, NULL);
	pthread_mutex_lock(&gate);
	if (!sigsetjmp(way_out, 1)) {
		rival_tid = gettid();
		pthread_create(&thread, NULL, interrupt_sleeper, NULL);
		pthread_mutex_lock(&gate);
	}
	printf("%d\n", pthread_mutex_unlock(&gate));
}

static void recurse_in_container(void)
{
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
		perror("unshare");
	else if (fork() == 0)
		recurse();
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *const names[] = { "contend",   "share",   "recurse",  "time-out",
				      "interrupt", "abandon", "container" };
	void (*const scenes[])(void) = {
		contend, share, recurse, time_out, interrupt, abandon, recurse_in_container
	};

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		if (argc == 2 && strcmp(argv[1], names[i]) == 0)
			scenes[i]();
	return 0;
}
