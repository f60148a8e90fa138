/* Writes one function over another, between two calls. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 8 }; /* holds either function */

__attribute__((noipa, aligned(SIZE))) int leaf(void)
{
	return 1;
}

/* It starts with another byte than leaf() does. */
__attribute__((noipa, aligned(SIZE))) int substitute(void)
{
	return 0;
}

int main(void)
{
	uintptr_t page_size = (uintptr_t)getpagesize();
	int calls = leaf();

	mprotect((void *)((uintptr_t)leaf & -page_size), page_size,
		 PROT_READ | PROT_WRITE | PROT_EXEC);
	memcpy(leaf, substitute, SIZE);
	__builtin___clear_cache((char *)leaf, (char *)leaf + SIZE);
	printf("%d\n", calls + leaf());
}
