/* Symbols of every kind, for the tests of the ELF reader. */
// lib: -O2 -g -Wl,-soname,libsymbols.so.1 -Wl,--build-id=none
// build: gcc -O2 -g -rdynamic
// variant: symbols-static gcc -O2 -static
// variant: symbols-sysv gcc -O2 -s -rdynamic -Wl,--hash-style=sysv
// then: objcopy --only-keep-debug libsymbols.so libsymbols.debug
// then: objcopy --strip-all --add-gnu-debuglink=libsymbols.debug libsymbols.so libsymbols-linked.so
#include <stdlib.h>
#include <sys/sdt.h>

long counters[4];

__attribute__((noinline, used)) static long hidden(long n)
{
	if (n == 42)
		abort();
	return n + counters[1];
}

long shown(long n)
{
	STAP_PROBE1(sample, two__words, n);
	return hidden(n) + 1;
}

extern long __shown(long n) __attribute__((alias("shown")));
extern long also_shown(long n) __attribute__((weak, alias("shown")));
extern long _exported(long n) __attribute__((alias("hidden")));

#ifndef LIB
int main(int count, char **arguments)
{
	(void)arguments;
	return (int)shown(count);
}
#endif
