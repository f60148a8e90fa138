// what: a probed instruction waits for a page, which another thread supplies after a hot loop of its own
// arch: x86_64
// build: gcc -O2 -pthread
// trace: pid$target:a.out:peek:entry, pid$target:a.out:leaf:entry { @[probefunc] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: peek 1001
// expect: leaf 1000
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

static int faults;

__attribute__((noipa)) long peek(const long *word)
{
	return *word * 3 + 1;
}

__attribute__((noipa)) long leaf(long n)
{
	volatile long copy = n;

	return copy;
}

static void *supply(void *page)
{
	struct uffd_msg fault;

	if (read(faults, &fault, sizeof fault) < 0)
		_exit(1);
	for (long n = 0; n < 1000; n++)
		leaf(n);
	ioctl(faults, UFFDIO_ZEROPAGE,
	      &(struct uffdio_zeropage){ .range = { (unsigned long)page, PAGE } });
	return NULL;
}

int main(void)
{
	long *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), sum = 0;
	struct uffdio_register lazy = { .range = { (unsigned long)page, PAGE },
					.mode = UFFDIO_REGISTER_MODE_MISSING };
	pthread_t supplier;

	faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) < 0 ||
	    ioctl(faults, UFFDIO_REGISTER, &lazy) < 0) {
		perror("userfaultfd");
		return 1;
	}
	pthread_create(&supplier, NULL, supply, page);
	for (long n = 0; n < 1000; n++)
		sum += peek(&n);
	printf("%ld\n", sum + peek(page));
	pthread_join(supplier, NULL);
}
