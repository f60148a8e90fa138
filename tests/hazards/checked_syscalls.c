// what: a seccomp filter kills the program for a system call that is not made from its own code
// build: gcc -O2
// trace: pid$target:libc:getppid: { @every = sum(0); }
// trace: pid$target:libc:getppid:entry { @ = count(); }
// trace: END { printa("%@d\n", @); trunc(@every); }
// expect: 600
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_WRAPPER = 64 };

int main(void)
{
	uint32_t start = (uint32_t)(uintptr_t)dlsym(RTLD_NEXT, "getppid");
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, instruction_pointer)),
		BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, start),
		BPF_JUMP(BPF_JMP | BPF_JGT, LONGEST_WRAPPER, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };

	for (int i = 0; i < 300; i++)
		getppid();
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	printf("filter %d\n", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	for (int i = 0; i < 300; i++)
		getppid();
	puts("alive");
}
