// what: other code jumps to the second instruction of a hot function, by each kind of branch
// build: gcc -O2
// arch: x86_64
// trace: pid$target:a.out:to_*:entry { @[probefunc] = count(); } END { printa("%s %@d\n", @); }
// expect: to_short 1000
// expect: to_near 1000
// expect: to_pointer 1000
#include <stdio.h>

#define FUNCTION(name, code)                                                                       \
	long name(long n);                                                                         \
	__asm__(".text; .p2align 4; .type " #name ", @function; " #name ": " code "; .size " #name \
		", . - " #name)

FUNCTION(to_short, "inc %edi; .Lshort: inc %edi; mov %edi, %eax; ret");
FUNCTION(by_short, "jmp .Lshort");
FUNCTION(to_near, "inc %edi; .Lnear: inc %edi; mov %edi, %eax; ret");
FUNCTION(by_near, "{disp32} jmp .Lnear");
FUNCTION(to_pointer, "inc %edi; .Lpointer: inc %edi; mov %edi, %eax; ret");
FUNCTION(by_pointer, "jmp *.Lslot(%rip); .pushsection .data; .p2align 3; .Lslot: .quad .Lpointer;"
		     ".popsection");

int main(void)
{
	long sum = 0;

	for (long n = 0; n < 1000; n++)
		sum += to_short(n) + by_short(n) + to_near(n) + by_near(n) + to_pointer(n) +
		       by_pointer(n);
	printf("%ld\n", sum);
}
