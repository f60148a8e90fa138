// what: longjmp abandons several probed frames, whose stack slots later calls reuse
// build: gcc -O2
// trace: pid$target:a.out:dive:entry, pid$target:a.out:dive:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 1000
// expect: return 500
#include <setjmp.h>
#include <stdio.h>

static jmp_buf surface;
static volatile long entered, returned;

__attribute__((noipa)) void dive(int depth, int escape)
{
	entered++;
	if (depth > 1)
		dive(depth - 1, escape);
	else if (escape)
		longjmp(surface, 1);
	returned++;
}

int main(void)
{
	for (volatile int i = 0; i < 200; i++)
		if (setjmp(surface) == 0)
			dive(5, i % 2);
	printf("entered %ld returned %ld\n", entered, returned);
	puts("done");
}
