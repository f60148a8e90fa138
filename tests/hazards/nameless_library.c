// what: a library is loaded from memory, in two namespaces at once, and its probed function is static
// build: gcc -O2
// lib: -O2
// flags: -Z
// trace: pid$target::hidden:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 8
#define _GNU_SOURCE
#ifdef LIB

__attribute__((noipa)) static long hidden(long n)
{
	return n + 1;
}

long shown(long n)
{
	return 2 * hidden(n);
}

#else

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

static long call(void *library)
{
	return ((long (*)(long))dlsym(library, "shown"))(1);
}

int main(void)
{
	void *original = dlopen("./libnameless_library.so", RTLD_NOW);
	int copy = memfd_create("plugin", 0);
	Dl_info place;
	char path[32];

	dladdr(dlsym(original, "shown"), &place);
	sendfile(copy, open(place.dli_fname, O_RDONLY), NULL, 1 << 30);
	snprintf(path, sizeof path, "/proc/self/fd/%d", copy);

	for (int round = 0; round < 4; round++) {
		void *here = dlopen(path, RTLD_NOW);
		void *apart = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);

		printf("%ld\n", call(here) + call(apart));
		dlclose(here);
		dlclose(apart);
	}
}

#endif
