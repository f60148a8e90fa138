// what: a program discards the pages of its code, moves them into anonymous memory, and reloads them
// build: gcc -O2
// trace: pid$target:a.out:work:entry, pid$target:a.out:work:return { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 6000
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

extern char __executable_start[]; // NOLINT(bugprone-reserved-identifier,cert-*): the linker's

__attribute__((noipa, aligned(PAGE))) long work(long n)
{
	volatile long x = n;

	return x * 3 + 1;
}

static void work_well(void)
{
	long sum = 0;

	for (long n = 0; n < 600; n++)
		sum += work(n);
	printf("%ld\n", sum);
}

static char *new_page(void)
{
	return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void move_into_place(char *page)
{
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, work);
}

int main(void)
{
	off_t offset = (char *)work - __executable_start;
	int file = open("/proc/self/exe", O_RDONLY);
	char *copied = new_page(), *loaded = new_page();

	work_well();
	madvise(work, PAGE, MADV_DONTNEED);
	work_well();
	move_into_place(memcpy(copied, work, PAGE));
	work_well();
	if (pread(file, loaded, PAGE, offset) > 0)
		move_into_place(loaded);
	work_well();
	if (mmap(work, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, offset) == work)
		work_well();
}
