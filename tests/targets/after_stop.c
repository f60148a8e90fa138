/* Calls mark() every few microseconds, with equal work just after it and before it. */
#include <time.h>

#define KEEP __attribute__((noipa, aligned(64)))

static inline __attribute__((always_inline)) void spin(void)
{
	for (unsigned long i = 0, x = 3; i < 8000; i++) {
		x *= x;
		__asm__ volatile("" : "+r"(x));
	}
}

KEEP void mark(void)
{
	__asm__ volatile("");
}

KEEP void after_mark(void)
{
	spin();
}

KEEP void before_mark(void)
{
	spin();
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC * 3 / 5) {
		for (int i = 0; i < 100; i++) {
			before_mark();
			mark();
			after_mark();
		}
	}
	return 0;
}
