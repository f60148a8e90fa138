/* One system call instruction, just after its number is set. A branch comes with another. */
#include <sys/syscall.h>
#include <unistd.h>

#define TEXT(number) #number
#define NUMBER(name) TEXT(name)

long own_or_parent(long wants_parent);

#ifdef __x86_64__
#define SET(name) "mov $" NUMBER(name) ", %eax\n"
#define BRANCH_IF_ASKED "test %rdi, %rdi; jnz 1f\n"
#define CALL "syscall\n"
#else
#define SET(name) "mov x8, " NUMBER(name) "\n"
#define BRANCH_IF_ASKED "cbnz x0, 1f\n"
#define CALL "svc 0\n"
#endif

__asm__(".text; .type own_or_parent, %function; own_or_parent:\n" SET(SYS_getppid)
		BRANCH_IF_ASKED SET(SYS_getpid) "1: " CALL "ret\n"
						".size own_or_parent, . - own_or_parent");

int main(void)
{
	return own_or_parent(0) != getpid() || own_or_parent(1) != getppid();
}
