// what: longjmp and exceptions leave tail calls whose returns wait, and pass where they would end
// build: g++ -O2
// trace: pid$target:a.out:hop:return { @returns = count(); @sum = sum(arg1); }
// trace: END { printa("returns %@d\n", @returns); printa("sum %@d\n", @sum); }
// expect: returns 200
// expect: sum 1400
#include <csetjmp>
#include <cstdio>

enum Way { RETURN, JUMP, THROW };

static std::jmp_buf surface;

extern "C" __attribute__((noipa)) long land(Way way)
{
	if (way == JUMP)
		std::longjmp(surface, 1); // NOLINT(cert-err52-cpp): the hazard
	if (way == THROW)
		throw 1;
	return 7;
}

extern "C" __attribute__((noipa)) long hop(Way way)
{
	return land(way);
}

__attribute__((noipa)) static void with_setjmp(Way way)
{
	if (setjmp(surface) == 0) // NOLINT(cert-err52-cpp): the hazard
		hop(way);
}

__attribute__((noipa)) static void with_catch(Way way)
{
	try {
		hop(way);
	} catch (int) {
	}
}

int main()
{
	for (int i = 0; i < 200; i++) {
		with_setjmp(i % 2 ? RETURN : JUMP);
		with_catch(i % 2 ? RETURN : THROW);
	}
	std::puts("done");
}
