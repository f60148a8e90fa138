// what: a program maps over, protects, unmaps and asks for every place that the tracer has taken
// build: gcc -O2 -pthread -no-pie
// attached: yes
// trace: pid$target:a.out:work:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 7200
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum way { FIXED, NO_REPLACE, HINT, UNMAP, PROTECT, DISCARD, WAYS };
enum { PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS, MOST_PLACES = 64, CALLS = 600 };

__attribute__((noipa)) long work(long n)
{
	volatile long x = n;

	return x * 3 + 1;
}

static void *work_well(void *unused)
{
	for (long n = 0; n < CALLS; n++)
		if (work(n) != 3 * n + 1)
			abort();
	return unused;
}

/* Executable memory without a name, and shared memory: this program has neither of its own. */
static int find_tracers_places(char *places[MOST_PLACES][2])
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], *rest;
	int count = 0;

	while (count < MOST_PLACES && fgets(line, sizeof line, maps)) {
		places[count][0] = (char *)strtoul(line, &rest, 16);
		places[count][1] = (char *)strtoul(rest + 1, &rest, 16);
		count += rest[4] == 's' || (rest[3] == 'x' && !strpbrk(rest, "/["));
	}
	fclose(maps);
	return count;
}

static void claim(enum way way, char *start, size_t size)
{
	static const int flags[] = { MAP_FIXED, MAP_FIXED_NOREPLACE, 0 };

	if (way == UNMAP)
		munmap(start, size);
	else if (way == PROTECT)
		mprotect(start, size, PROT_NONE);
	else if (way == DISCARD)
		madvise(start, size, MADV_DONTNEED);
	else if (mmap(start, size, PROT_NONE, PRIVATE | flags[way], -1, 0) != start)
		printf("way %d did not get its place\n", way);
}

int main(void)
{
	for (enum way way = 0; way < WAYS; way++) {
		char *places[MOST_PLACES][2];
		pthread_t thread;

		work_well(NULL);
		pthread_create(&thread, NULL, work_well, NULL);
		for (int i = find_tracers_places(places); i-- > 0;)
			claim(way, places[i][0], (size_t)(places[i][1] - places[i][0]));
		pthread_join(thread, NULL);
	}
	puts("done");
}
