// Has the kernel throw away its changes to a page of its code, between two calls.
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noipa)) int leaf(void)
{
	return 1;
}

int main(void)
{
	uintptr_t page_size = (uintptr_t)getpagesize();
	int calls = leaf();

	madvise((void *)((uintptr_t)leaf & -page_size), page_size, MADV_DONTNEED);
	printf("%d\n", calls + leaf());
}
