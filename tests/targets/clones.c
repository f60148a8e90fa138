/* Functions of which gcc makes clones and split parts. Each comment counts the calls. */
// build: gcc -O2 -g -fipa-cp-clone
// variant: clones-bare gcc -O2 -fipa-cp-clone
// variant: clones-lto gcc -O2 -g -fipa-cp-clone -flto
#include <stdio.h>

volatile long sink;

struct box {
	long pad, weight;
};

/* 5, all of a clone that takes the weight in place of the box. */
static __attribute__((noinline)) long weigh(int unused, struct box *box, long factor)
{
	(void)unused;
	sink += factor;
	return box->weight * factor;
}

/* 5 of a clone for by = 4, and 1 of the function itself. */
__attribute__((noinline)) long scale(long by, long value)
{
	for (long i = 0; i < by; i++)
		sink += value;
	return value * by;
}

#define LONG_WORK(n)                                                                               \
	(printf("%ld\n", n), printf("%ld\n", sink), printf("%ld\n", 2 * (n)), puts("-"))

/* 2 through its head, which jumps to its part if n is not 0, and 2 straight to the part. */
long jumper(long n)
{
	if (__builtin_expect(n == 0, 1))
		return 100;
	LONG_WORK(n), LONG_WORK(n + 1), LONG_WORK(n + 2), LONG_WORK(n + 3), LONG_WORK(n + 4);
	LONG_WORK(n), LONG_WORK(n + 1), LONG_WORK(n + 2), LONG_WORK(n + 3), LONG_WORK(n + 4);
	LONG_WORK(n), LONG_WORK(n + 1), LONG_WORK(n + 2), LONG_WORK(n + 3), LONG_WORK(n + 4);
	return n + 100;
}

/* The same, but its head calls the part. */
long caller(long n)
{
	if (__builtin_expect(n != 0, 0)) {
		LONG_WORK(n), LONG_WORK(n + 2), LONG_WORK(n + 4), LONG_WORK(n + 6),
			LONG_WORK(n + 8);
		LONG_WORK(n), LONG_WORK(n + 2), LONG_WORK(n + 4), LONG_WORK(n + 6),
			LONG_WORK(n + 8);
		LONG_WORK(n), LONG_WORK(n + 2), LONG_WORK(n + 4), LONG_WORK(n + 6),
			LONG_WORK(n + 8);
	}
	return 200;
}

__attribute__((noipa, hot)) void run(long one)
{
	long (*volatile indirect_scale)(long, long) = scale;
	long (*volatile indirect_jumper)(long) = jumper;
	long (*volatile indirect_caller)(long) = caller;
	struct box box = { 0, one + 6 };

	for (int i = 0; i < 5; i++)
		sink += weigh((int)one, &box, one + 10) + scale(4, one + 20);
	sink += indirect_scale(2, 99);
	sink += indirect_jumper(0) + indirect_jumper(one) + jumper(one + 1) + jumper(one + 2) +
		jumper(one - 1);
	sink += indirect_caller(0) + indirect_caller(one) + caller(one + 1) + caller(one + 2) +
		caller(one - 1);
}

int main(int argc, __attribute__((unused)) char **argv)
{
	run(argc);
	return 0;
}
