/*
 * Thread-local variables of an executable, of libc and of a library that is loaded late. The
 * library is this file, and each call of report() is made with other values.
 */
// build: gcc -O2 -g -pthread
// variant: per_thread-clang clang -O0 -g -gsplit-dwarf -pthread
// variant: per_thread-fixed gcc -O2 -g -no-pie -pthread
// variant: libper_thread_late.so gcc -O2 -g -DLATE -shared -fPIC
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "intact.h"

#ifdef LATE
__thread int late = 5;
__thread long late_zero;

void touch(int n)
{
	late += n;
	late_zero += n;
}
#else
__thread char tag = 'a';
__thread long own __attribute__((aligned(64)));

static void (*touch)(int n);

INTACT void report(void)
{
	static __thread volatile int calls;

	calls++;
}

static void *work(void *number)
{
	own = (long)number;
	errno = (int)own + 1;
	report();
	touch((int)own);
	tag++;
	errno = 0;
	report();
	return NULL;
}

int main(int argc, char **argv)
{
	void *library = dlopen(argv[argc - 1], RTLD_NOW);
	pthread_t thread;

	if (!library)
		return puts(dlerror());
	touch = dlsym(library, "touch");
	puts("ready");
	fflush(stdout);
	getchar();
	work((void *)10);
	return pthread_create(&thread, NULL, work, (void *)20) || pthread_join(thread, NULL);
}
#endif
