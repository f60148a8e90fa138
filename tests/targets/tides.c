/* A heap that peaks between two lower tides. With a size, it holds that much and starts again. */
// build: gcc -O0 -fno-builtin
#include <stdlib.h>
#include <unistd.h>

static void *steady(void)
{
	return malloc(100);
}

static void *grown(void *block, size_t size)
{
	return realloc(block, size);
}

static void *flood(void)
{
	return calloc(10, 100);
}

static void *early(void)
{
	return malloc(7000);
}

static void *late(void)
{
	return malloc(4000);
}

int main(int argc, char **argv)
{
	void *blocks[9], *buffer = NULL;

	if (argc > 1 && malloc(atoi(argv[1])))
		execlp(argv[0], argv[0], NULL);
	free(early());
	for (int i = 0; i < 3; i++)
		steady();
	for (size_t size = 1000; size <= 5000; size += 1000)
		buffer = grown(buffer, size);
	for (int i = 0; i < 9; i++)
		blocks[i] = flood();
	for (int i = 0; i < 9; i++)
		free(blocks[i]);
	late();
	free(buffer);
}
