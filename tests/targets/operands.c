/* Static probes whose arguments the compiler leaves in every kind of place. */
// build: gcc -O2
// variant: operands-fixed gcc -O2 -fno-pie -no-pie
// variant: operands-pic gcc -O2 -fPIC
// variant: operands-static gcc -O2 -static
// variant: operands-clang clang -O2
// then: strip -o operands-stripped operands
// arch: x86_64
#include <sys/sdt.h>

__thread int mine = 9;
static __thread long row[4] = { 1, 2, 3, 4 };
__thread short near[4] __attribute__((tls_model("initial-exec"))) = { -1, -2, -3, -4 };
int table[4] = { 10, 20, 30, 40 };

__attribute__((noinline)) void probes(long one, double wide, float narrow, long double longest)
{
	DTRACE_PROBE4(operands, tls, mine, row[2], row[one], near[one]);
	DTRACE_PROBE3(operands, symbols, table[3], table[one], (char)(one * 0x1234 >> 8));
	DTRACE_PROBE2(operands, floats, wide, narrow);
	DTRACE_PROBE2(operands, longest, longest, one);

	// clang-format off
	__asm__ volatile(STAP_PROBE_ASM(operands, registers, 8f@%%xmm0 -4@%%xmm0 -1@%%ah)
			 :: "Yz"(wide), "a"(0xfe00));
	__asm__ volatile(STAP_PROBE_ASM(operands, wild, 8@8(%%rax) 8@%%rax) :: "a"(0L));
	// clang-format on
	row[0]++;
}

/* Hits after the first have the chance to be jumps. */
int main(int argc, __attribute__((unused)) char **argv)
{
	for (int i = 0; i < 2; i++)
		probes(argc, 2.0 * argc, 1.5F * (float)argc, argc);
	return 0;
}
