// what: a thread that is not the leader execs, and at last exits, while its siblings sit in probes
// build: gcc -O2 -pthread
// attached: yes
// trace: pid$target:a.out:leaf:entry { @[arg0] = count(); } pid$target:a.out:noise:entry { noisy = 1; }
// trace: END { printa("image %d %@d\n", @); }
// expect: image 0 100
// expect: image 1 100
// expect: image 2 100
// expect: image 3 100
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *program;
static long image;

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n; // Makes the function long enough for a jump patch.
	return copy + 1;
}

__attribute__((noipa)) long noise(long n)
{
	return n - 1;
}

// How far this gets is up to the scheduler, so its hits are not counted.
static void *sibling(void *unused)
{
	for (long i = 0; i < 2000; i++)
		noise(i);
	pause();
	return unused;
}

static void *replace_image(void *unused)
{
	long sum = 0;
	for (int i = 0; i < 100; i++)
		sum += leaf(image);
	dprintf(1, "image %ld sum %ld\n", image, sum);
	if (image == 3) {
		dprintf(1, "done\n");
		_exit(0);
	}
	char next[] = { '1' + image, '\0' };
	execl(program, program, next, (char *)NULL);
	err(1, "exec");
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	program = argv[0];
	image = argc > 1 ? atol(argv[1]) : 0;
	pthread_create(&thread, NULL, sibling, NULL);
	pthread_create(&thread, NULL, replace_image, NULL);
	sibling(NULL);
}
