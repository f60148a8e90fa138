/*
 * Sleeps with a value in a vector register, until there is input. Once it is ready, its resolver
 * overwrites that register, sets the first byte of the file FLAGS and waits for the second.
 */
// build: gcc -O2 -g
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static volatile char *flags;

static int chosen(void)
{
	return 0;
}

static __typeof__(chosen) *resolve(void)
{
	if (flags) {
#ifdef __x86_64__
		__asm__ volatile("pxor %%xmm7, %%xmm7" ::: "xmm7");
#else
		__asm__ volatile("movi d7, 0" ::: "v7");
#endif
		for (flags[0] = 1; !flags[1];)
			continue;
	}
	return chosen;
}

int indirect(void) __attribute__((ifunc("resolve")));

static double read_while_holding(double value)
{
	char byte;
#ifdef __x86_64__
	register double held __asm__("xmm7") = value;
	long number = SYS_read;

	__asm__ volatile("syscall"
			 : "+a"(number), "+x"(held)
			 : "D"(0), "S"(&byte), "d"(1)
			 : "rcx", "r11", "memory");
#else
	register double held __asm__("d7") = value;
	register long fd __asm__("x0") = 0, place __asm__("x1") = (long)&byte;
	register long size __asm__("x2") = 1, number __asm__("x8") = SYS_read;

	__asm__ volatile("svc 0"
			 : "+r"(fd), "+w"(held)
			 : "r"(place), "r"(size), "r"(number)
			 : "memory");
#endif
	return held;
}

int main(int argc, char **argv)
{
	int status = indirect();

	flags = mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
	setlinebuf(stdout);
	puts("ready");
	printf("%g\n", read_while_holding(1.5));
	return status;
}
