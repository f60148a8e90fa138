// what: one thread forks while another unloads a probed library, which the child may still have
// build: gcc -O2 -pthread
// lib: -O2
// flags: -Z
// trace: pid$target:libfork_during_dlclose.so:plugin:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 300
#ifdef LIB

long plugin(long n)
{
	volatile long copy = n;

	return copy + 1;
}

#else

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static long (*_Atomic plugin)(long);
static atomic_int done;

static void *cycle(void *unused)
{
	for (int i = 0; i < 300; i++) {
		void *library = dlopen("./libfork_during_dlclose.so", RTLD_NOW);

		plugin = dlsym(library, "plugin");
		plugin(i);
		dlclose(library);
	}
	done = 1;
	return NULL;
}

// A child that finds the library gone or half loaded may fault, but it never meets a trap.
int main(void)
{
	pthread_t thread;
	int trapped = 0, status;

	pthread_create(&thread, NULL, cycle, NULL);
	while (!done) {
		if (fork() == 0) {
			signal(SIGSEGV, _exit);
			_exit(plugin ? (int)plugin(0) : 0);
		}
		wait(&status);
		trapped += WIFSIGNALED(status) && WTERMSIG(status) == SIGTRAP;
	}
	printf("trapped %d\n", trapped);
}

#endif
