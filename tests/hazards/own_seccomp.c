// what: the program's own filter kills it for executable memory, before and after an exec
// build: gcc -O2 -pthread -static
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return { @[probename] = count(); }
// trace: END { printa("%s %@d\n", @); }
// expect: entry 1200
// expect: return 1200
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_long calls;

__attribute__((noipa)) void leaf(void)
{
	calls++;
}

static void forbid_new_code(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_munmap, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mmap, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JSET, PROT_EXEC, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	dprintf(1, "filter %d\n", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

static void *work(void *unused)
{
	for (int i = 0; i < 200; i++)
		leaf();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[3];
	int status;

	if (argc == 1)
		forbid_new_code();
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	if (fork() == 0)
		_exit(work(NULL) != NULL);
	wait(&status);
	dprintf(1, "calls %ld, child %#x\n", (long)calls, status);
	if (argc == 1)
		execl(argv[0], argv[0], "again", NULL);
}
