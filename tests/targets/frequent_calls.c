/* Makes a quick system call every few microseconds, with equal work just after it and before it. */
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa, aligned(64)))

static inline __attribute__((always_inline)) void spin(void)
{
	for (unsigned long i = 0, x = 3; i < 2000; i++) {
		x *= x;
		__asm__ volatile("" : "+r"(x));
	}
}

KEEP void after_call(void)
{
	spin();
}

KEEP void before_call(void)
{
	spin();
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC * 2 / 5) {
		for (int i = 0; i < 2000; i++) {
			before_call();
			(void)getppid();
			after_call();
		}
	}
	return 0;
}
