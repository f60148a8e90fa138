/*
 * peculiar MODE: does something unusual to itself, then calls work() for each line of its input.
 *
 *	mapped     has its own file mapped a second time, as code, and checks that this stays so
 *	moved      has moved the page of work() into anonymous memory
 *	copying    copies work() at the first line, and runs the copy only at the end
 *	jailed     catches SIGTRAP, and has a seccomp filter
 *	diverted   has the system calls that are made outside libc turned into signals
 *	parent     keeps 40 children, which all call work() once
 */
// build: gcc -O2 -fno-stack-protector
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, CODE = PROT_READ | PROT_EXEC, CHILDREN = 40, SET_SYSCALL_USER_DISPATCH = 59 };

typedef long function(long n);

__attribute__((noipa, aligned(PAGE))) long work(long n)
{
	volatile long x = n;

	return x + 1;
}

static char *copy_of_work(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, work, PAGE);
	__builtin___clear_cache(page, page + PAGE);
	mprotect(page, PAGE, CODE);
	return page;
}

static void on_signal(int number)
{
	_exit(number);
}

static void enter_jail(void)
{
	struct sock_filter rule = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);

	(void)signal(SIGTRAP, on_signal);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 1, &rule }))
		abort();
}

static void divert_syscalls(void)
{
	Dl_info libc;

	if (!dladdr(dlsym(RTLD_NEXT, "write"), &libc) ||
	    prctl(SET_SYSCALL_USER_DISPATCH, 1, libc.dli_fbase, 0x180000, 0))
		abort();
}

static int keep_children(void)
{
	int gate[2], status, whole = 0;
	char byte;

	if (pipe(gate))
		return 0;
	for (int i = 0; i < CHILDREN; i++) {
		if (fork() == 0) {
			close(gate[1]);
			_exit(work(read(gate[0], &byte, 1)) != 1);
		}
	}
	close(gate[1]);
	while (wait(&status) > 0)
		whole += status == 0;
	return whole;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int file = open("/proc/self/exe", O_RDONLY);
	size_t size = lseek(file, 0, SEEK_END);
	const char *original = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0), *second = original;
	function *copy = NULL;
	long count = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (strcmp(mode, "mapped") == 0)
		second = mmap(NULL, size, CODE, MAP_PRIVATE, file, 0);
	if (strcmp(mode, "moved") == 0)
		mremap(copy_of_work(), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, work);
	if (strcmp(mode, "jailed") == 0)
		enter_jail();
	if (strcmp(mode, "diverted") == 0)
		divert_syscalls();
	if (strcmp(mode, "parent") == 0)
		printf("%d whole\n", keep_children());
	while (puts("ready"), getchar() != EOF) {
		count = work(count);
		if (!copy && strcmp(mode, "copying") == 0)
			copy = (function *)copy_of_work();
		if (memcmp(second, original, size) != 0)
			puts("the second mapping has changed");
	}
	printf("%ld\n", copy ? copy(count) : count);
}
