/* Functions that are not called as their types alone would have it. */
// build: gcc -O2 -g -Wno-psabi
// variant: conventions-clang-O0 clang -O0 -g -Wno-psabi
// arch: x86_64
#include "intact.h"

struct wide {
	float __attribute__((vector_size(32))) lanes;
};

INTACT __attribute__((ms_abi)) long windows(long a, double d, long b)
{
	return a + (long)d + b;
}

INTACT int old_style(x, n)
float x;
int n;
{
	return (int)x * n;
}

#ifndef __clang__
__extension__ INTACT int decimal(_Decimal64 d, int n)
{
	return (int)d * n;
}
#endif

INTACT long after_wide(struct wide w, double d)
{
	return (long)(w.lanes[0] + d);
}

int main(void)
{
	windows(1, 2.5, 3);
	old_style(1.5, 2);
#ifndef __clang__
	decimal(2, 7);
#endif
	after_wide((struct wide){ { 1 } }, 4.5);
	return 0;
}
