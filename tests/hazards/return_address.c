// what: 2000 probed frames are live at once, and the program reads its own return addresses
// build: gcc -O2 -rdynamic
// trace: pid$target:a.out:nest:entry, pid$target:a.out:nest:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 2000
// expect: return 2000
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

enum { DEPTH = 2000 };

static volatile long returned;
static void *frames[2 * DEPTH];

__attribute__((noipa)) void nest(int depth)
{
	if (depth > 1) {
		nest(depth - 1);
	} else {
		// dlopen and dlsym find their caller in the same way.
		Dl_info info;
		int named = dladdr(__builtin_return_address(0), &info) && info.dli_sname;
		printf("called from %s\n", named ? info.dli_sname : "nowhere");
		printf("frames %d\n", backtrace(frames, 2 * DEPTH));
	}
	returned++;
}

int main(void)
{
	nest(DEPTH);
	printf("returned %ld\n", returned);
	puts("done");
}
