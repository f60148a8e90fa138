/* Adds up the prices of the items that its arguments name. It can crash, for the course. */
#include <stdio.h>
#include <string.h>

struct item {
	const char *name;
	int cents;
};

static const struct item items[] = { { "tea", 350 }, { "jam", 90 } };

static const struct item *find(const char *name)
{
	for (size_t i = 0; i < sizeof items / sizeof *items; i++)
		if (strcmp(items[i].name, name) == 0)
			return &items[i];
	return NULL;
}

int main(int argc, char **argv)
{
	const struct item *basket[8];
	int count = 0, total = 0;

	while (count < 8 && count + 1 < argc) {
		basket[count] = find(argv[count + 1]);
		count++;
	}
	for (int i = 0; i < count; i++)
		total += basket[i]->cents; // NOLINT(clang-analyzer-core.NullDereference)
	printf("%d cents\n", total);
	return 0;
}
