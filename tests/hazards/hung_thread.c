// what: a thread sleeps uninterruptibly until another has got hot, and has then limited its address space
// arch: x86_64
// build: gcc -O2 -pthread -D_GNU_SOURCE
// trace: pid$target:a.out:early:entry, pid$target:a.out:late:entry { @[probefunc] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: early 1001
// expect: late 1000
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CHILD_RUNS = 1, CHILD_MAY_END };

static atomic_int *phase;

__attribute__((noipa)) long early(long n)
{
	volatile long copy = n;

	return copy;
}

__attribute__((noipa)) long late(long n)
{
	volatile long copy = -n;

	return copy;
}

// The parent returns once the child has ended. The arguments are those of clone().
__asm__(".section .rodata\n"
	"code:	mov $56, %eax; syscall\n" // clone
	"	test %eax, %eax; jz 1f; ret\n"
	"1:	movl $1, (%rdx)\n"
	"2:	mov $24, %eax; syscall\n" // sched_yield
	"	cmpl $2, (%rdx); jne 2b\n"
	"	mov $60, %eax; syscall\n" // exit
	"code_end: .text\n");

extern const char code[], code_end[];

// No tracer hears of a vfork from generated code: to it, the thread simply hangs.
static void *hang(void *unused)
{
	size_t size = (uintptr_t)code_end - (uintptr_t)code;
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*run)(long flags, void *stack, atomic_int *phase) = memcpy(page, code, size);

	run(CLONE_VFORK | CLONE_UNTRACED, NULL, phase);
	early(0);
	return unused;
}

int main(void)
{
	pthread_t sleeper;
	long sum = 0;

	phase = mmap(NULL, sizeof *phase, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	for (long n = 0; n < 1000; n++)
		sum += early(n);
	pthread_create(&sleeper, NULL, hang, NULL);
	while (*phase != CHILD_RUNS)
		usleep(100);
	for (long n = 0; n < 1000; n++)
		sum += late(n);
	setrlimit(RLIMIT_AS, &(struct rlimit){ 1L << 40, 1L << 40 });
	*phase = CHILD_MAY_END;
	pthread_join(sleeper, NULL);
	printf("%ld\n", sum);
}
