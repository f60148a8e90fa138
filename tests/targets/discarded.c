/* A function that the linker discards, so long that its lines reach the addresses of real code. */
// build: gcc -O1 -g -ffunction-sections -Wl,--gc-sections
// variant: discarded-dwarf4 gcc -O0 -gdwarf-4 -ffunction-sections -Wl,--gc-sections
// variant: discarded-lld clang -O1 -g -ffunction-sections -fuse-ld=lld -Wl,--gc-sections
volatile long sink;

static inline __attribute__((always_inline)) void add(long amount)
{
	sink += amount;
}

#define TEN(code) code code code code code code code code code code

void unused(long amount)
{
	TEN(TEN(TEN(add(amount); sink = sink + 1;))) /* LINE unused */
}

__attribute__((noinline)) void used(long amount)
{
	sink ^= amount; /* LINE used */
	add(amount);
}

int main(int argc, __attribute__((unused)) char **argv)
{
	used(argc + 6);
	return 0;
}
