// what: functions leave by direct, indirect and PLT tail jumps; each return precedes the next entry
// build: gcc -O2 -fno-builtin
// trace: pid$target:a.out:hop_*:entry, pid$target:a.out:hop_*:return { @[probefunc, probename] = count(); }
// trace: pid$target:a.out:hop_*:entry { self->depth++; @deepest = max(self->depth); }
// trace: pid$target:a.out:hop_*:return { self->depth--; }
// trace: END { printa("%s %s %@d\n", @); printa("deepest %@d\n", @deepest); }
// expect: hop_bare entry 500
// expect: hop_bare return 500
// expect: hop_direct entry 500
// expect: hop_direct return 500
// expect: hop_pointer entry 500
// expect: hop_pointer return 500
// expect: hop_plt entry 500
// expect: hop_plt return 500
// expect: deepest 1
#include <stdio.h>
#include <stdlib.h>

__attribute__((noipa)) long hop_plt(long n)
{
	return labs(n - 1000);
}

static long (*volatile next)(long) = hop_plt;

__attribute__((noipa)) long hop_pointer(long n)
{
	return next(n + 2);
}

__attribute__((noipa)) long hop_direct(long n)
{
	return hop_pointer(n * 3);
}

// A lone jump: entry and return share one instruction.
__attribute__((noipa)) long hop_bare(long n)
{
	return hop_direct(n);
}

int main(void)
{
	long sum = 0;
	for (long i = 0; i < 500; i++)
		sum += hop_bare(i);
	printf("sum %ld\n", sum);
	puts("done");
}
