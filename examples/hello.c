/* A first program to trace: a few functions that call one another. */
#include <stdio.h>

static int factorial(int n)
{
	return n <= 1 ? 1 : n * factorial(n - 1);
}

static void greet(const char *name)
{
	printf("Hello, %s! 3! is %d.\n", name, factorial(3));
}

int main(int argc, char **argv)
{
	greet(argc > 1 ? argv[1] : "world");
	return 0;
}
