/* Calls the C library through each kind of PLT, and through none. */
// build: gcc -O2 -fno-builtin -U_FORTIFY_SOURCE
// variant: stubs-ibt gcc -O2 -fno-builtin -U_FORTIFY_SOURCE -fcf-protection -Wl,-z,ibtplt
// variant: stubs-lld gcc -O2 -fno-builtin -U_FORTIFY_SOURCE -fuse-ld=lld
// variant: stubs-retpoline gcc -O2 -fno-builtin -U_FORTIFY_SOURCE -fuse-ld=lld -Wl,-z,retpolineplt
// variant: stubs-mold gcc -O2 -fno-builtin -U_FORTIFY_SOURCE -fuse-ld=mold
// variant: stubs-in-registers clang -O2 -fno-builtin -U_FORTIFY_SOURCE -fno-plt
// arch: x86_64
#include <string.h>
#include <unistd.h>

char one[64], other[64];

/* Without a PLT, clang loads the addresses before the loop. Those of the copies are equal. */
__attribute__((noinline)) int repeat(int times)
{
	int calls = 0;

	while (calls < times) {
		calls += getppid() >= 0;
		memcpy(one, other, 8);
		memmove(other, one, 8);
	}
	return calls;
}

int main(int argc, __attribute__((unused)) char **argv)
{
	return repeat(argc + 4) != 5;
}
