/*
 * relay: many calls that end in tail calls, in two threads in turn. Some go on in a long chain,
 * some are left by longjmp(), and one in ten is made under batch().
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

enum { ROUNDS = 2000 };

struct parcel {
	long weight;
	const char *label;
};

long delivered;
static __thread jmp_buf way_out;

__attribute__((noipa)) long last(long n)
{
	volatile long kept = n;

	if (n % 500 == 499)
		longjmp(way_out, 1);
	return kept * 3;
}

__attribute__((noipa)) long middle(long n)
{
	delivered += n;
	return last(n + 1);
}

__attribute__((noipa)) long first(struct parcel parcel, short bonus, const struct parcel *next)
{
	delivered += bonus + next->weight;
	return middle(parcel.weight);
}

/* A call through a table. */
long (*volatile routes[])(struct parcel, short, const struct parcel *) = { first, first };

long ping(long hops);

__attribute__((noipa)) long pong(long hops)
{
	delivered += hops;
	return ping(hops - 1);
}

__attribute__((noipa)) long ping(long hops)
{
	delivered += hops;
	return hops > 0 ? pong(hops) : 7;
}

__attribute__((noipa)) long one(long n)
{
	struct parcel parcel = { n, n % 2 ? "odd" : "even" };
	volatile long result = routes[n % 2](parcel, (short)-n, &parcel) + labs(rand() % 1);

	return result + ping(n % 400 == 0 ? 9 : n % 2);
}

__attribute__((noipa)) long batch(long n)
{
	volatile long result = one(n);

	return result;
}

static void *run(void *unused)
{
	static __thread long n;

	setjmp(way_out);
	while (++n <= ROUNDS)
		delivered += n % 10 ? one(n) : batch(n);
	return unused;
}

int main(void)
{
	pthread_t thread;

	run(NULL);
	pthread_create(&thread, NULL, run, NULL);
	return pthread_join(thread, NULL);
}
