// what: C++ exceptions are thrown, caught and rethrown through probed frames
// build: g++ -O2
// trace: pid$target:a.out:thrower:entry, pid$target:a.out:thrower:return,
// trace: pid$target:a.out:relay:entry, pid$target:a.out:relay:return { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: thrower entry 1000
// expect: thrower return 750
// expect: relay entry 1000
// expect: relay return 875
#include <cstdio>
#include <stdexcept>

static long thrown, destroyed;

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

extern "C" __attribute__((noipa)) long thrower(long n)
{
	if (n % 4 == 0) {
		thrown++;
		throw std::runtime_error("multiple of four");
	}
	return n;
}

// Swallows half of the exceptions and rethrows the others.
extern "C" __attribute__((noipa)) long relay(long n)
{
	Guard guard;
	try {
		return thrower(n) + 1;
	} catch (const std::exception &) {
		if (n % 8 == 0)
			throw;
		return -1;
	}
}

int main()
{
	long sum = 0, escaped = 0;
	for (long i = 0; i < 1000; i++) {
		try {
			sum += relay(i);
		} catch (const std::runtime_error &) {
			escaped++;
		}
	}
	std::printf("thrown %ld escaped %ld destroyed %ld sum %ld\n", thrown, escaped, destroyed,
		    sum);
	std::puts("done");
}
