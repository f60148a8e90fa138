/* Built as two source files, each with its own struct, variable and enumerator under one name. */
// build: gcc -O2 -g -c
// variant: twins-second gcc -O2 -g -c -DSECOND
// then: gcc -o twins-linked twins twins-second
#include "intact.h"

#ifdef SECOND
struct node {
	int before, value;
};

enum { SIDE = 2 };

static volatile int count = 200 * SIDE;

INTACT int second(const struct node *node)
{
	return node->value + count++;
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

INTACT long first(const struct node *node)
{
	return node->value + count++;
}

int main(void)
{
	return first(&(struct node){ 1, 2 }) + call_second() != 508;
}
#endif
