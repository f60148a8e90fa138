// what: generated code sets the GS register while a function is hot, and a new thread inherits it
// build: gcc -O2 -pthread
// arch: x86_64
// trace: pid$target:a.out:leaf:entry { @ = count(); } END { printa("%@d\n", @); }
// expect: 3000
#include <asm/prctl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* mov $SYS_arch_prctl, %eax; syscall; ret */
static const unsigned char arch_prctl_code[] = { 0xb8, 158, 0, 0, 0, 0x0f, 0x05, 0xc3 };
static long own[64] = { 43 };

__attribute__((noipa)) long leaf(long n)
{
	volatile long next = n + 1;

	return next;
}

static void *work(void *uses_segment)
{
	long sum = 0, word = 0;

	for (long n = 0; n < 1000; n++)
		sum += leaf(n);
	if (uses_segment)
		__asm__("mov %%gs:0, %0" : "=r"(word));
	for (int i = 1; i < 64; i++)
		sum += own[i];
	printf("%ld %ld\n", word, sum);
	return NULL;
}

int main(void)
{
	long (*generated)(int, void *) = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
					      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	memcpy(generated, arch_prctl_code, sizeof arch_prctl_code);
	work(NULL);
	generated(ARCH_SET_GS, own);
	pthread_create(&thread, NULL, work, own);
	pthread_join(thread, NULL);
	work(own);
}
