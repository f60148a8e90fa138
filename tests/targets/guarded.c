/*
 * A library whose return addresses are signed, and whose pages admit an indirect branch only at a
 * landing pad. The program calls it through a pointer.
 * It fails if the CPU could guard it and does not.
 */
// arch: aarch64
// lib: -O2 -g -mbranch-protection=standard -nostartfiles
// build: gcc -O2 -g -mbranch-protection=standard -L. -Wl,-rpath,$ORIGIN -lguarded
#include <stdio.h>
#include <string.h>

long guarded_outer(long n);

#ifdef LIB

__attribute__((noipa)) long guarded_leaf(long n)
{
	return n + 1;
}

static long (*volatile next)(long) = guarded_leaf;

__attribute__((noipa)) long guarded_middle(long n)
{
	return next(next(n));
}

__attribute__((noipa)) long guarded_outer(long n)
{
	return guarded_middle(n) * 2;
}

#else

#include <sys/auxv.h>

#ifndef HWCAP2_BTI /* for the linter on another CPU */
#define HWCAP2_BTI (1 << 17)
#endif

static int has_guarded_pages(void)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	char line[512];

	while (fgets(line, sizeof line, maps))
		if (strstr(line, "VmFlags:") && strstr(line, " bt"))
			return 1;
	return 0;
}

int main(void)
{
	long (*volatile call)(long) = guarded_outer;
	long sum = 0;

	for (long n = 0; n < 20; n++)
		sum += call(n);
	printf("%ld\n", sum);
	return getauxval(AT_HWCAP2) & HWCAP2_BTI && !has_guarded_pages();
}

#endif
