/*
 * Functions whose exits are hard to find, as each compiler lays them out. It calls each a hundred
 * times, and prints its name, how often it was entered and returned, and the sum of its results.
 */
// build: gcc -O2 -g -rdynamic
// variant: flows-O0 gcc -O0
// variant: flows-Os gcc -Os
// variant: flows-fixed gcc -O2 -fno-pie -no-pie
// variant: flows-static gcc -O2 -static
// variant: flows-bare gcc -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables
// variant: flows-clang clang -O2
// variant: flows-clang-O0 clang -O0
// variant: flows-clang-Os clang -Os -fno-pie -no-pie
// variant: flows-lld clang -O2 -fuse-ld=lld
// then: strip -o flows-stripped flows
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION __attribute__((noinline, used))

static volatile long sink;

__attribute__((cold, noinline)) static long rare(long n)
{
	sink = n;
	return sink + 1;
}

/* Kept out of the dynamic symbols, so that it has no name once stripped. */
FUNCTION static long unnamed(long n)
{
	sink = n;
	return sink * 3;
}

FUNCTION long flow_tail_to_unnamed(long n)
{
	return unnamed(n + 1);
}

FUNCTION long flow_conditional_tail(long n)
{
	return n % 3 ? unnamed(n) : n;
}

FUNCTION long flow_cold_exit(long n)
{
	return n % 10 == 0 ? rare(n) - n + 6 : unnamed(n) + 1;
}

#define CASE(number)                                                                               \
	case number:                                                                               \
		sink = n * (number + 3);                                                           \
		return sink ^ number;
#define CASES                                                                                      \
	CASE(0)                                                                                    \
	CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11)

FUNCTION long dispatch_with_cold_case(long n)
{
	switch (n % 14) {
		CASES
	case 12:
		return rare(n) * 5;
	default:
		return -1;
	}
}

FUNCTION long dispatch_without_bound(long n)
{
	sink = n % 12;
	switch (sink) {
		CASES
	default:
		__builtin_unreachable();
	}
}

FUNCTION long dispatch_after_alloca(long n)
{
	char *room = memset(alloca(n + 1), (int)(n % 12), n + 1);

	sink = (long)room;
	switch (room[n]) {
		CASES
	default:
		abort();
	}
}

static const unsigned char program[] = { 0, 1, 0, 0, 1, 2 };
static const unsigned char *volatile program_start = program;

#define INTERPRETER(next)                                                                          \
	const unsigned char *pc = program_start;                                                   \
	goto *(next);                                                                              \
	add:                                                                                       \
	n += 7;                                                                                    \
	goto *(next);                                                                              \
	twice:                                                                                     \
	n *= 2;                                                                                    \
	goto *(next);                                                                              \
	end:                                                                                       \
	return n

FUNCTION long dispatch_by_labels(long n)
{
	static const void *const labels[] = { &&add, &&twice, &&end };

	INTERPRETER(labels[*pc++]);
}

FUNCTION long dispatch_by_offsets(long n)
{
	static const int offsets[] = { &&add - &&add, &&twice - &&add, &&end - &&add };

	INTERPRETER(&&add + offsets[*pc++]);
}

FUNCTION long flow_labels_on_stack(long n)
{
	const void *volatile labels[] = { &&add, &&twice, &&end };

	INTERPRETER(labels[*pc++]);
}

/* Direct threading: the labels leave the function, and come back as the program. */
static const void *const *volatile threaded_labels;

FUNCTION long flow_threaded(long n)
{
	static const void *const labels[] = { &&add, &&twice, &&end };

	threaded_labels = labels;
	INTERPRETER(threaded_labels[*pc++]);
}

static long (*const handlers[])(long) = { unnamed, flow_tail_to_unnamed, labs };

FUNCTION long flow_table_of_functions(long n)
{
	return handlers[n % 3 == 1 ? 2 : n % 3](n);
}

#define SUBJECT(name)                                                                              \
	{                                                                                          \
#name, name                                                                        \
	}

static const struct {
	const char *name;
	long (*volatile function)(long);
} subjects[] = {
	SUBJECT(flow_tail_to_unnamed),    SUBJECT(flow_conditional_tail),
	SUBJECT(flow_cold_exit),          SUBJECT(dispatch_with_cold_case),
	SUBJECT(dispatch_without_bound),  SUBJECT(dispatch_after_alloca),
	SUBJECT(dispatch_by_labels),      SUBJECT(dispatch_by_offsets),
	SUBJECT(flow_labels_on_stack),    SUBJECT(flow_threaded),
	SUBJECT(flow_table_of_functions),
};

int main(void)
{
	for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++) {
		long sum = 0;

		for (long n = 0; n < 100; n++)
			sum += subjects[i].function(n);
		printf("%s 100 100 %ld\n", subjects[i].name, sum);
	}
}
