// what: an IFUNC is in a library that is loaded later, so its resolver cannot be asked at once
// build: gcc -O2
// lib: -O2
// flags: -Z
// trace: pid$target:liblate_ifunc.so:scale:entry, pid$target:liblate_ifunc.so:scale:return,
// trace: pid$target:libc:gettimeofday:entry { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: scale entry 100
// expect: scale return 100
// expect: gettimeofday entry 1
#ifdef LIB

static long triple(long n)
{
	return 3 * n;
}

static long (*volatile choice)(long) = triple;

__attribute__((used)) static long (*choose_scale(void))(long)
{
	return choice;
}

long scale(long n) __attribute__((ifunc("choose_scale")));

#else

#include <dlfcn.h>
#include <stdio.h>
#include <sys/time.h>

int main(void)
{
	long (*scale)(long) = dlsym(dlopen("./liblate_ifunc.so", RTLD_NOW), "scale"), sum = 0;
	struct timeval now;

	for (long i = 0; i < 100; i++)
		sum += scale(i);
	printf("sum %ld, clock %d\n", sum, gettimeofday(&now, NULL));
}

#endif
