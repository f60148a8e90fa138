// what: signals come while a probed instruction waits for a page, whose supplier is probed too
// arch: x86_64
// build: gcc -O2 -pthread
// trace: pid$target:a.out:peek:entry, pid$target:a.out:leaf:entry { @[probefunc] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: peek 1
// expect: leaf 10
#define _GNU_SOURCE
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, SIGNALS = 10 };

static int faults;
static pthread_t sleeper;
static volatile int handled, astray;

__attribute__((noipa)) long peek(const long *word)
{
	return *word * 3 + 1;
}

__attribute__((noipa)) long leaf(long n)
{
	return n;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	greg_t pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	astray += info->si_value.sival_int != handled || pc != (greg_t)peek;
	handled++;
}

static void *supply(void *page)
{
	struct uffd_msg fault;

	if (read(faults, &fault, sizeof fault) < 0)
		_exit(1);
	for (int n = 0; n < SIGNALS; n++) {
		pthread_sigqueue(sleeper, SIGRTMIN, (union sigval){ .sival_int = n });
		leaf(n);
	}
	while (handled < SIGNALS)
		usleep(1000);
	ioctl(faults, UFFDIO_ZEROPAGE,
	      &(struct uffdio_zeropage){ .range = { (unsigned long)page, PAGE } });
	return NULL;
}

int main(void)
{
	long *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register lazy = { .range = { (unsigned long)page, PAGE },
					.mode = UFFDIO_REGISTER_MODE_MISSING };
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	pthread_t supplier;

	faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) < 0 ||
	    ioctl(faults, UFFDIO_REGISTER, &lazy) < 0) {
		perror("userfaultfd");
		return 1;
	}
	sigaction(SIGRTMIN, &action, NULL);
	sleeper = pthread_self();
	pthread_create(&supplier, NULL, supply, page);
	printf("%ld\n", peek(page));
	pthread_join(supplier, NULL);
	printf("%d signals, %d astray\n", handled, astray);
}
