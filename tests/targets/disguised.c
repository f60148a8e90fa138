/* clang drops a parameter and the result of work(), and leaves it its name. */
// build: clang -O2 -g

volatile int sink;

static __attribute__((noinline)) int work(int unused, int length)
{
	sink += length;
	return length * 2;
}

__attribute__((noinline)) int exported(int first, int second)
{
	return sink += first - second;
}

int main(int argc, char **argv)
{
	work(3, argc + 40);
	work(3, argc + 50);
	exported(argc, argc + 1);
	return !argv;
}
