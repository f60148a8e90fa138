/* Takes the gigabyte above its code, as a large heap would, and prints how far work() jumps. */
// build: gcc -O2 -no-pie
// arch: x86_64
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MEGABYTE = 1 << 20, JUMP = 0xe9 };

__attribute__((noipa)) long work(long n)
{
	return n * 12345 + 1;
}

int main(void)
{
	const uint8_t *code = (const uint8_t *)(uintptr_t)work;
	int32_t distance = 0;

	for (uintptr_t at = 8 * MEGABYTE; at < 1200 * MEGABYTE; at += MEGABYTE)
		(void)mmap((void *)at, MEGABYTE, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
			   0);
	for (long n = 0; n < 1000; n++)
		work(n);
	if (code[0] == JUMP)
		memcpy(&distance, code + 1, sizeof distance);
	printf("%d MB\n", distance / MEGABYTE);
	return 0;
}
