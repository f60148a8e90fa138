// what: libc has two versions of one function at two addresses, and the program calls both
// build: gcc -O2
// trace: pid$target:libc.so.6:fmemopen:entry, pid$target:libc.so.6:fmemopen:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 300
// expect: return 300
#include <stdio.h>

FILE *old_fmemopen(void *, size_t, const char *);
#if defined(__x86_64__)
__asm__(".symver old_fmemopen, fmemopen@GLIBC_2.2.5");
#elif defined(__aarch64__)
__asm__(".symver old_fmemopen, fmemopen@GLIBC_2.17");
#endif

static int read_back(FILE *(*open_memory)(void *, size_t, const char *), int times)
{
	char text[] = "v";
	int good = 0;
	while (times--) {
		FILE *stream = open_memory(text, sizeof text, "r");
		good += fgetc(stream) == 'v';
		fclose(stream);
	}
	return good;
}

int main(void)
{
	printf("default %d\n", read_back(fmemopen, 200));
	printf("old %d\n", read_back(old_fmemopen, 100));
	puts("done");
}
