// what: the first thread exits, and another goes on to load a library, fork and exec
// build: gcc -O2 -pthread
// lib: -O2
// flags: -Z
// trace: pid$target:libleader_exit.so:plugin:entry { @[arg0] = count(); }
// trace: END { printa("%d %@d\n", @); }
// expect: 1 100
// expect: 2 100
#ifdef LIB

long plugin(long n)
{
	volatile long copy = n;

	return copy;
}

#else

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_t first;
static char *program;
static long image;

static void *carry_on(void *unused)
{
	long sum = 0;
	int status;

	pthread_join(first, NULL);

	long (*plugin)(long) = dlsym(dlopen("./libleader_exit.so", RTLD_NOW), "plugin");
	for (int i = 0; i < 100; i++)
		sum += plugin(image);
	if (fork() == 0)
		_exit((int)plugin(7));
	wait(&status);
	dprintf(1, "sum %ld, child %#x\n", sum, status);
	if (image == 1)
		execl(program, program, "again", NULL);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	first = pthread_self();
	program = argv[0];
	image = argc;
	pthread_create(&thread, NULL, carry_on, NULL);
	pthread_exit(NULL);
}

#endif
