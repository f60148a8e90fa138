// what: copies of a probed function, cold and hot, run here, in a child and from a shared mapping
// build: gcc -O2 -fno-stack-protector
// trace: pid$target:a.out:work:entry, pid$target:a.out:work:return { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 1200
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, SIZE = 64, WRITABLE = PROT_READ | PROT_WRITE, CODE = PROT_READ | PROT_EXEC };

typedef long function(long n);

__attribute__((noipa)) long work(long n)
{
	volatile long x = n;

	return x * 3 + 1;
}

static function *copy_into(char *writable, char *code)
{
	memcpy(writable, work, SIZE);
	__builtin___clear_cache(code, code + SIZE);
	return (function *)code;
}

static function *private_copy(void)
{
	char *page = mmap(NULL, PAGE, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	function *copy = copy_into(page, page);

	mprotect(page, PAGE, CODE);
	return copy;
}

static function *shared_copy(void)
{
	int file = memfd_create("code", 0);

	if (ftruncate(file, PAGE) < 0)
		return NULL;
	return copy_into(mmap(NULL, PAGE, WRITABLE, MAP_SHARED, file, 0),
			 mmap(NULL, PAGE, CODE, MAP_SHARED, file, 0));
}

static void run_copies(void)
{
	function *for_child = private_copy();
	int status;

	if (fork() == 0)
		_exit((int)for_child(2));
	wait(&status);
	printf("%x %ld %ld\n", status, private_copy()(5), shared_copy()(6));
}

int main(void)
{
	run_copies();
	for (long n = 0; n < 600; n++)
		work(n);
	run_copies();
}
