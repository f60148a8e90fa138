/* Counts the different visitors to a site. One function is slow, for the tutorial to find. */
#include <stdbool.h>
#include <stdio.h>

enum { VISITS = 20000, POPULATION = 15013 };

static unsigned known[VISITS];
static size_t known_count;

static unsigned next_visitor(void)
{
	static unsigned state = 1;

	state = state * 1664525 + 1013904223;
	return state % POPULATION;
}

static bool is_known(unsigned visitor)
{
	for (size_t i = 0; i < known_count; i++)
		if (known[i] == visitor)
			return true;
	return false;
}

static void remember(unsigned visitor)
{
	known[known_count++] = visitor;
}

static void record_visit(unsigned visitor)
{
	if (!is_known(visitor))
		remember(visitor);
}

int main(void)
{
	for (int i = 0; i < VISITS; i++)
		record_visit(next_visitor());
	printf("%zu visitors\n", known_count);
	return 0;
}
