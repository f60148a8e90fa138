/* refusing FEATURE PROGRAM ARGUMENT...: runs it as on a kernel, or in a sandbox, that lacks one. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct feature {
	const char *name;
	unsigned number, errno_value;
	unsigned request; /* the first argument, or 0 for any */
} features[] = {
	{ "ptrace", SYS_ptrace, EPERM, 0 },
	{ "PTRACE_GET_SYSCALL_INFO", SYS_ptrace, EIO, PTRACE_GET_SYSCALL_INFO },
	{ "process_vm_readv", SYS_process_vm_readv, ENOSYS, 0 },
	{ "perf_event_open", SYS_perf_event_open, EPERM, 0 },
	{ "pwrite", SYS_pwrite64, EIO, 0 },
};

static int refuse(const struct feature *feature)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, feature->number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, feature->request, 0, feature->request != 0),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | feature->errno_value),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 2 && i < sizeof features / sizeof *features; i++)
		if (strcmp(argv[1], features[i].name) == 0 && refuse(&features[i]) == 0)
			execv(argv[2], argv + 2);
	return 2;
}
