// what: a frameless switch jumps through a register, which looks like a tail call and hides the rets
// build: gcc -O2 --param=case-values-threshold=4
// trace: pid$target:a.out:apply:entry, pid$target:a.out:apply:return { @[probename] = count(); }
// trace: pid$target:a.out:apply:return { @sum = sum(arg1); }
// trace: END { printa("%s %@d\n", @); printa("sum %@d\n", @sum); }
// expect: entry 900
// expect: return 900
// expect: sum 528885
#include <stdio.h>

__attribute__((noipa)) long apply(long op, long x)
{
	switch (op) {
	case 0:
		return x + 1;
	case 1:
		return x * 3;
	case 2:
		return x ^ 0xc3; // The operand is the x86 encoding of ret.
	case 3:
		return x >> 1;
	case 4:
		return x * x % 7;
	case 5:
		return x | 0xcc; // And this one of int3.
	case 6:
		return x - 9;
	case 7:
		return x << 2;
	default:
		return 0;
	}
}

int main(void)
{
	long sum = 0;
	for (long i = 0; i < 900; i++)
		sum += apply(i % 9, i);
	printf("sum %ld\n", sum);
	puts("done");
}
