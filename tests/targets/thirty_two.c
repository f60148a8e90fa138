/* A 32-bit program that needs no 32-bit libraries. It waits for its input to end. */
// build: gcc -O2 -m32 -nostdlib -static -ffreestanding -fno-pie -Wl,-e,start
// arch: x86_64

enum { CALL_EXIT = 1, CALL_READ = 3, CALL_WRITE = 4 };

static void call(int number, int first, const void *second, int third)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third)
			 : "memory");
}

void start(void)
{
	char byte = 0;

	call(CALL_WRITE, 1, "ready\n", 6);
	call(CALL_READ, 0, &byte, 1);
	call(CALL_EXIT, 0, 0, 0);
}
