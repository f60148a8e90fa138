/* bare_stop COUNT: the least that a trap can cost. Wait, fetch registers, store them, resume. */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "trap.h"

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static _Noreturn void keep_trapping(long count)
{
	if (ptrace(PTRACE_TRACEME, 0, 0, 0) < 0)
		exit(1);

	int64_t start_ns = now_ns();
	for (long i = 0; i < count; i++)
		__asm__ volatile(TRAP);
	printf("took %.2f\n", (double)(now_ns() - start_ns) / (double)count);
	exit(0);
}

int main(int argc, char **argv)
{
	struct user_regs_struct registers;
	struct iovec all = { &registers, sizeof registers };
	pid_t child = fork();
	int status = 0;
	long stops = 0;

	if (child == 0)
		keep_trapping(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
	for (; waitpid(child, &status, 0) == child && WIFSTOPPED(status); stops++) {
		ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &all);
		PASS_TRAP(registers);
		ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &all);
		ptrace(PTRACE_CONT, child, 0, 0);
	}
	printf("hits %ld\n", stops);
	return status != 0;
}
