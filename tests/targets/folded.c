/* Two functions with equal code, which the linker folds into one, and a true alias. */
// build: clang -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all
volatile int sink;

__attribute__((noinline)) void on_open(int n)
{
	sink += n;
}

__attribute__((noinline)) void on_close(int n)
{
	sink += n;
}

__attribute__((noinline)) void report(int n)
{
	sink -= n;
}

extern void __report(int n) __attribute__((alias("report"))); // NOLINT

int main(int argc, __attribute__((unused)) char **argv)
{
	on_open(argc);
	on_close(argc);
	on_close(argc);
	report(argc);
	return 0;
}
