// what: tiny, tightly packed functions open with instructions that are hard to move or to step
// build: gcc -O2
// trace: pid$target:a.out:odd_*:entry, pid$target:a.out:odd_*:return { @[probefunc, probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: odd_empty entry 200
// expect: odd_empty return 200
// expect: odd_load entry 200
// expect: odd_load return 200
// expect: odd_branch entry 200
// expect: odd_branch return 200
// expect: odd_here entry 200
// expect: odd_here return 200
// expect: odd_copy entry 200
// expect: odd_copy return 200
// expect: odd_atomic entry 200
// expect: odd_atomic return 200
#include <stdio.h>

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n"                \
		".cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name)

long answer = 42;

void odd_empty(void);
long odd_load(void);                                   // Reads `answer` relative to the pc.
long odd_branch(long, long, long, long flag);          // 1 if flag is set, else 2.
char *odd_here(void);                                  // An address inside itself.
void odd_copy(long *to, long *from, long, long bytes); // Copies one long.
void odd_atomic(long *counter);                        // Adds one.

#if defined(__x86_64__)
FUNCTION(odd_empty, "ret");
FUNCTION(odd_load, "mov answer(%rip), %rax; ret");
FUNCTION(odd_branch, "jrcxz 1f; mov $1, %eax; ret; 1: mov $2, %eax; ret");
FUNCTION(return_address, "mov (%rsp), %rax; ret");
FUNCTION(odd_here, "call return_address; ret");
FUNCTION(odd_copy, "rep movsb; ret"); // A single step does one byte and stays put.
FUNCTION(odd_atomic, "lock incq (%rdi); ret");
#elif defined(__aarch64__)
__asm__(".text\n.p2align 2");
FUNCTION(odd_empty, "ret");
FUNCTION(odd_load, "adrp x0, answer; ldr x0, [x0, :lo12:answer]; ret");
FUNCTION(odd_branch, "cbz x3, 1f; mov x0, 1; ret; 1: mov x0, 2; ret");
FUNCTION(odd_here, "adr x0, 1f; 1: ret");
FUNCTION(odd_copy, "ldr x2, [x1]; str x2, [x0]; ret");
// A trap between the exclusive load and store makes the store fail every time.
FUNCTION(odd_atomic, "1: ldxr x1, [x0]; add x1, x1, 1; stxr w2, x1, [x0]; cbnz w2, 1b; ret");
#endif

int main(void)
{
	long loaded = 0, branched = 0, offsets = 0, copied = 0, counter = 0;
	for (long i = 0; i < 200; i++) {
		long from = ~i, to = 0;
		odd_empty();
		loaded += odd_load();
		branched += odd_branch(0, 0, 0, i % 2);
		offsets += odd_here() - (char *)odd_here;
		odd_copy(&to, &from, 0, sizeof to);
		copied += to == from;
		odd_atomic(&counter);
	}
	printf("loaded %ld branched %ld offsets %ld\n", loaded, branched, offsets);
	printf("copied %ld counter %ld\n", copied, counter);
	puts("done");
}
