/* locks SCENE: uses the lock `gate` or `table` in a known order. */
// variant: locks-static gcc -O2 -g -pthread -static
#define _GNU_SOURCE // NOLINT(*-reserved-identifier,cert-dcl*)
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static atomic_int rival_tid;
static const struct timespec long_ago = { 1, 0 };

static int rival_sleeps(void)
{
	char text[256] = "";

	(void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", rival_tid);

	FILE *file = fopen(text, "r");
	int sleeps = file && fgets(text, sizeof text, file) && strstr(text, ") S ");
	if (file)
		(void)fclose(file);
	return sleeps;
}

static void *rival(void *lock)
{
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

int main(int argc, char **argv)
{
	const char *const names[] = { "contend", "share", "recurse", "time-out" };
	void (*const scenes[])(void) = { contend, share, recurse, time_out };

	for (int i = 0; i < 4; i++)
		if (argc == 2 && strcmp(argv[1], names[i]) == 0)
			scenes[i]();
	return 0;
}
