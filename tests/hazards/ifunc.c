// what: an IFUNC's symbol is its resolver; the probes belong on the implementation it chose
// build: gcc -O2 -fno-builtin
// trace: pid$target:a.out:measure:entry { self->on = 1; } pid$target:a.out:measure:return { self->on = 0; }
// trace: pid$target:libc.so.6:strlen:entry, pid$target:libc.so.6:strlen:return /self->on/ { @["strlen", probename] = count(); }
// trace: pid$target:a.out:scale:entry, pid$target:a.out:scale:return { @["scale", probename] = count(); }
// trace: pid$target:libc.so.6:strlen:return /self->on/ { @sum = sum(arg1); }
// trace: END { printa("%s %s %@d\n", @); printa("length %@d\n", @sum); }
// expect: strlen entry 500
// expect: strlen return 500
// expect: scale entry 500
// expect: scale return 500
// expect: length 125250
#include <stdio.h>
#include <string.h>

static long triple(long n)
{
	return 3 * n;
}

static long (*choose_scale(void))(long)
{
	return triple;
}

long scale(long) __attribute__((ifunc("choose_scale")));

// Strings of every length up to 500 take strlen out through its different exits.
__attribute__((noipa)) long measure(const char *text)
{
	long sum = 0;
	for (int i = 0; i < 500; i++)
		sum += scale(strlen(text + i));
	return sum;
}

int main(void)
{
	static char text[501];
	memset(text, 'x', 500);
	printf("three times the length %ld\n", measure(text));
	puts("done");
}
