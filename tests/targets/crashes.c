/* Crashes in the way that its argument names, after enough calls to turn traps into jumps. */
// build: gcc -O0 -g -pthread
// variant: crashes-optimised gcc -O2 -g -pthread
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

enum shade { LIGHT, DARK };

static volatile int sink;
static void (*volatile unset_callback)(void);

KEEP void warm(void)
{
	sink++;
}

KEEP int *find(int key)
{
	return (int *)(long)-key;
}

static inline __attribute__((always_inline)) int peek(const int *at)
{
	return *(const volatile int *)at;
}

KEEP int total(int key, const char *name, enum shade shade, bool flag)
{
	return peek(find(key)) + 1;
}

KEEP int recurse(int depth)
{
	volatile char room[200] = { 0 };

	return recurse(depth + 1) + room[0];
}

KEEP void *look(void *unused)
{
	sink = total(-8, "tea\033", DARK, true);
	return unused;
}

static void raise_again(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

int main(int argc, char **argv)
{
	const char *way = argv[argc - 1];
	pthread_t thread;

	for (int i = 0; i < 1000; i++)
		warm();
	if (strcmp(way, "abort") == 0)
		abort();
	if (strcmp(way, "overflow") == 0)
		return recurse(0);
	if (strcmp(way, "call") == 0)
		unset_callback();
	if (strcmp(way, "reraise") == 0)
		signal(SIGSEGV, raise_again);
	if (strcmp(way, "handled") == 0)
		signal(SIGSEGV, _exit);
	pthread_create(&thread, NULL, look, NULL);
	pthread_join(thread, NULL);
}
