/* bustle COUNT: many() calls tiny() COUNT times. It prints how long that took, in microseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noipa))

static volatile long total;

KEEP void tiny(long number)
{
	total += number;
}

KEEP void many(long count)
{
	for (long i = 0; i < count; i++)
		tiny(i);
	total = 0;
}

int main(int argc, char **argv)
{
	struct timespec start, end;
	long count = strtol(argv[argc - 1], NULL, 10);

	clock_gettime(CLOCK_MONOTONIC, &start);
	many(count);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("took %ld\n",
	       (end.tv_sec - start.tv_sec) * 1000000 + (end.tv_nsec - start.tv_nsec) / 1000);
	return 0;
}
