// what: a library's resolver counts its calls, and chooses by what the program has set by then
// build: gcc -O2 -Wl,-z,lazy,-rpath,. -L. -lmoody_ifunc
// lib: -O2
// trace: pid$target:libmoody_ifunc:scale:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 10
#ifdef LIB

static int wants_triple, resolutions;

static long twice(long n)
{
	return 2 * n;
}

static long thrice(long n)
{
	return 3 * n;
}

static long (*choose(void))(long)
{
	resolutions++;
	return wants_triple ? thrice : twice;
}

long scale(long n) __attribute__((ifunc("choose")));

void want_triple(void)
{
	wants_triple = 1;
}

int count_resolutions(void)
{
	return resolutions;
}

#else

#include <stdio.h>

long scale(long n);
void want_triple(void);
int count_resolutions(void);

int main(void)
{
	long total = 0;

	want_triple();
	for (long n = 0; n < 10; n++)
		total += scale(n);
	printf("total %ld, resolutions %d\n", total, count_resolutions());
}

#endif
