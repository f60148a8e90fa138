// what: a jump to a .cold part is no return, and an exit inside that part is one
// build: gcc -O2 -freorder-blocks-and-partition
// trace: pid$target:a.out:rejoins:entry, pid$target:a.out:rejoins:return,
// trace: pid$target:a.out:leaves:entry, pid$target:a.out:leaves:return { @[probefunc, probename] = count(); }
// trace: pid$target:a.out:rejoins:return, pid$target:a.out:leaves:return { @sum[probefunc] = sum(arg1); }
// trace: END { printa("%s %s %@d\n", @); printa("%s sum %@d\n", @sum); }
// expect: rejoins entry 1000
// expect: rejoins return 1000
// expect: rejoins sum 500600
// expect: leaves entry 1000
// expect: leaves return 1000
// expect: leaves sum 450700
#include <stdio.h>

static long complaints;

// Calling a cold function is what moves a block out of line.
__attribute__((cold, noipa)) long complain(long n)
{
	complaints++;
	return n + 1;
}

__attribute__((noipa)) long increment(long n)
{
	return n + 1;
}

// The cold part jumps back into the hot one.
__attribute__((noipa)) long rejoins(long n)
{
	if (n % 10 == 0)
		n = complain(n);
	long result = increment(n);
	__asm__ volatile("" : "+r"(result)); // Keeps the call above from being a tail call.
	return result;
}

// The cold part has a ret of its own (on aarch64 gcc shares the hot one's instead).
__attribute__((noipa)) long leaves(long n)
{
	if (n % 10 == 0)
		return complain(n) - n + 6;
	return n;
}

int main(void)
{
	long rejoined = 0, left = 0;
	for (long i = 0; i < 1000; i++) {
		rejoined += rejoins(i);
		left += leaves(i);
	}
	printf("rejoins %ld leaves %ld complaints %ld\n", rejoined, left, complaints);
	puts("done");
}
