/* Sleeps for 20 ms in a call that longjmp() ends, in three recursive calls, then in main(). */
#include <setjmp.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static jmp_buf shore;

KEEP int nap(void)
{
	return usleep(20000);
}

KEEP void recurse(int depth)
{
	nap();
	if (depth > 1)
		recurse(depth - 1);
	__asm__ volatile("nop");
}

KEEP void abandoned(void)
{
	nap();
	longjmp(shore, 1);
}

KEEP void survivor(void)
{
	if (!setjmp(shore))
		abandoned();
}

int main(void)
{
	survivor();
	recurse(3);
	return nap() != 0;
}
