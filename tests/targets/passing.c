/* One function for each way in which the calling convention passes or returns a value. */
// build: gcc -O2 -g -Wno-psabi
// variant: passing-gcc-O0 gcc -O0 -g -Wno-psabi
// variant: passing-clang-O0 clang -O0 -g
// variant: passing-clang-O2 clang -O2 -g
#include <stdbool.h>

#include "intact.h"

struct pair {
	int a, b;
};

struct mixed {
	int tag;
	double amount;
};

struct floats {
	float x, y, z;
};

struct span {
	long start, end;
};

struct large {
	long words[5];
};

struct __attribute__((packed)) packed {
	char tag;
	int value;
};

union either {
	double real;
	long whole;
};

static volatile long sink;

INTACT short narrow(signed char c, unsigned short u, bool yes, int i)
{
	return (short)(c + u + yes + i);
}

/* On aarch64, clang -O2 would give a short on the stack no location. */
INTACT long many(long a, long b, long c, long d, long e, long f, short g, char h, long i, int j)
{
	return a + b + c + d + e + f + g + h + i + j;
}

INTACT float reals(float a, double b, double c, double d, double e, double f, double g, double h,
		   float i, double j)
{
	return (float)(a + b + c + d + e + f + g + h + i + j);
}

INTACT long double extended(int before, long double x, int after)
{
	return x * (before + after);
}

INTACT struct mixed small(struct pair p, struct mixed m, struct floats f, union either e)
{
	return (struct mixed){ p.a + p.b + m.tag, m.amount + f.x + f.y + f.z + (double)e.whole };
}

INTACT struct large big(int before, struct large l, struct packed p, int after)
{
	l.words[4] += before + p.value + after;
	return l;
}

/* The struct no longer fits in registers, but on x86-64 the number after it does. */
INTACT struct floats crowded(long a, long b, long c, long d, long e, struct span span, long last)
{
	return (struct floats){ (float)(a + b + c + d + e), (float)span.end, (float)last };
}

INTACT _Complex double turn(_Complex double z)
{
	return -z;
}

INTACT int changed(int n)
{
	n += 100;
	sink = n;
	return n;
}

/* The optimiser may drop `unused` and `scale`, and move `n` up. */
static __attribute__((noinline)) long reshaped(long unused, long scale, long n)
{
	(void)unused;
	sink = n * scale;
	return sink;
}

int main(void)
{
	narrow(-3, 65000, true, -64000);
	many(1, 2, 3, 4, 5, 6, -7, 8, 9, -10);
	reals(0.5F, 1, 2, 3, 4, 5, 6, 7, 8.25F, 9.5);
	extended(1, 1.25L, 2);
	small((struct pair){ 1, -2 }, (struct mixed){ 3, 4.5 }, (struct floats){ 5, 6, 7 },
	      (union either){ .whole = 8 });
	big(1, (struct large){ { 2, 3, 4, 5, 6 } }, (struct packed){ 7, 8 }, 9);
	crowded(1, 2, 3, 4, 5, (struct span){ 0, 6 }, 7);
	turn(__builtin_complex(1.5, -2.5));
	changed(1);
	return reshaped(sink + 1, 3, sink) + reshaped(sink + 2, 3, sink) != 1212;
}
