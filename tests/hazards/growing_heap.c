// what: the heap of a program at a fixed address grows over the place of its trampolines
// build: gcc -O2 -no-pie
// arch: x86_64
// trace: pid$target:a.out:work:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 4800
#include <stdio.h>
#include <unistd.h>

__attribute__((noipa)) long work(long n)
{
	volatile long x = n;

	return x + 1;
}

int main(void)
{
	int refusals = 0;

	puts("growing");
	for (int step = 0; step < 12; step++) {
		for (long n = 0; n < 400; n++)
			work(n);
		refusals += sbrk(100 << 20) == (void *)-1;
	}
	printf("%d refusals\n", refusals);
}
