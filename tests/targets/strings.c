/*
 * strings WORD...: passes each word to take(), then says what it holds.
 * strings edge: passes strings that end at, and run past, the end of a mapping.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noipa)) void take(const char *text)
{
	__asm__ volatile("" : : "r"(text) : "memory");
}

static void pass_edges(void)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *page =
		mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *text = page + size - sizeof "edge";

	munmap(page + size, size);
	memcpy(text, "edge", sizeof "edge");
	take(text);
	page[size - 1] = '!';
	take(text);
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "edge") == 0) {
		pass_edges();
		return 0;
	}
	for (int i = 1; i < argc; i++) {
		take(argv[i]);
		fprintf(stderr, "took %zu bytes, from %#x\n", strlen(argv[i]),
			(unsigned char)*argv[i]);
	}
	return 0;
}
