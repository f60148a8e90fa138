// what: a probed call goes through a page that another thread has yet to supply
// arch: x86_64
// build: gcc -O2 -pthread
// trace: pid$target:a.out:call_through:entry, pid$target:a.out:answer:entry { @[probefunc] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: call_through 1
// expect: answer 2
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

static int faults;

long call_through(void *table);

__asm__(".globl call_through\n"
	".type call_through, @function\n"
	"call_through: call *(%rdi); ret\n"
	".size call_through, . - call_through\n");

__attribute__((noipa)) long answer(void)
{
	return 42;
}

static void *supply(void *page)
{
	static long (*table[PAGE / sizeof(void *)])(void) = { answer };
	struct uffd_msg fault;

	if (read(faults, &fault, sizeof fault) < 0 || answer() != 42)
		_exit(1);
	ioctl(faults, UFFDIO_COPY,
	      &(struct uffdio_copy){
		      .dst = (unsigned long)page, .src = (unsigned long)table, .len = PAGE });
	return NULL;
}

int main(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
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
	printf("%ld\n", call_through(page));
	pthread_join(supplier, NULL);
}
