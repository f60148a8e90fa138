/* Built as two source files, each with its own struct, variable and enumerator under one name. */
// build: gcc -O0 -g -c
// variant: twins-second gcc -O0 -g -c -DSECOND
// then: $CC -o twins-linked twins twins-second
#include "intact.h"

#ifdef SECOND
struct node {
	int before, value;
};

enum { SIDE = 2 };

static volatile int count = 200 * SIDE;

static __attribute__((noinline)) int weigh(const struct node *node, int extra)
{
	return node->value + extra;
}

INTACT int second(const struct node *node)
{
	return weigh(node, count++);
}

int call_second(void)
{
	return second(&(struct node){ 5, 6 });
}
#else
struct node {
	long before, value;
};

enum { SIDE = 1 };

static volatile int count = 100 * SIDE;

int call_second(void);

static __attribute__((noinline)) long weigh(const struct node *node, int bonus)
{
	return node->value + bonus;
}

INTACT long first(const struct node *node)
{
	return weigh(node, count++);
}

int main(void)
{
	return first(&(struct node){ 1, 2 }) + call_second() != 508;
}
#endif
