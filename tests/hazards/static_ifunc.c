// what: a static program resolves its own IFUNCs, after the probes have been enabled
// build: gcc -O2 -static -fno-builtin
// trace: pid$target:a.out:strnlen:entry /arg1 >= 77/ { @ = count(); } END { printa("%@d\n", @); }
// expect: 100
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	size_t sum = 0;

	for (int i = 0; i < 100; i++)
		sum += strnlen(argv[0], 77 + i);
	printf("sum %zu\n", sum);
}
