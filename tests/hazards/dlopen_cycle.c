// what: a library comes and goes, at the same address or a new one, and runs probed code as it loads
// build: gcc -O2
// lib: -O2
// flags: -Z
// trace: pid$target:libdlopen_cycle.so:plugin_fn:entry, pid$target:libdlopen_cycle.so:plugin_fn:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 1040
// expect: return 1040
#ifdef LIB

__attribute__((noipa)) long plugin_fn(long n)
{
	return 2 * n + 1;
}

__attribute__((constructor, destructor)) static void on_load_and_unload(void)
{
	plugin_fn(0);
}

#else

#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROUNDS = 20 };

int main(void)
{
	long page = getpagesize(), sum = 0, scribbled = 0;
	char *squatters[ROUNDS / 2];
	for (int round = 0; round < ROUNDS; round++) {
		void *library = dlopen("./libdlopen_cycle.so", RTLD_NOW);
		if (!library)
			errx(1, "%s", dlerror());
		long (*plugin_fn)(long) = dlsym(library, "plugin_fn");
		for (long i = 0; i < 50; i++)
			sum += plugin_fn(i);
		dlclose(library);
		if (round % 2 == 0)
			continue;
		// Data takes over the code's page: the next load moves, and stale patches would
		// show.
		squatters[round / 2] =
			mmap((void *)((uintptr_t)plugin_fn & -page), page, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
		if (squatters[round / 2] == MAP_FAILED)
			err(1, "mmap");
	}
	for (int k = 0; k < ROUNDS / 2; k++)
		for (long i = 0; i < page; i++)
			scribbled += squatters[k][i] != 0;
	printf("sum %ld scribbled %ld\n", sum, scribbled);
	puts("done");
}

#endif
