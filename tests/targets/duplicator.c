/*
 * Runs work() often, copies it whole and as a library that hooks functions would, and runs the
 * copies. A line of input comes before each step. The argument says which runs first at the end:
 * "original" or "copies".
 */
// build: gcc -O2 -fno-stack-protector -fcf-protection=none
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "intact.h"

enum { PAGE = 4096, SIZE = 64, CALLS = 1000 };

typedef long function(long n);

INTACT long work(long n)
{
	volatile long x = n;

	return x * 3 + 1;
}

static function *copy_of(const void *code, size_t size)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, size);
	__builtin___clear_cache(page, page + size);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	return (function *)page;
}

/* The first instruction, and a jump to the second. */
static function *detour(void)
{
#ifdef __x86_64__
	enum { FIRST_SIZE = 5 };
	unsigned char code[SIZE] = { [FIRST_SIZE] = 0xff, 0x25 };
	const char *second = (const char *)work + FIRST_SIZE;

	memcpy(code, work, FIRST_SIZE);
	memcpy(code + FIRST_SIZE + 6, &second, sizeof second);
	return copy_of(code, sizeof code);
#else
	return copy_of(work, SIZE);
#endif
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	puts("ready");
	getchar();
	for (long n = 0; n < CALLS; n++)
		work(n);

	function *whole = copy_of(work, SIZE), *start = detour();
	puts("copied");
	getchar();
	if (strcmp(argv[1], "original") == 0)
		work(0);
	printf("%ld ", whole(5));
	printf("%ld\n", start(6));
	return 0;
}
