/* Makes, by number, the calls that have replaced classic ones, between two calls of getppid. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CALL_OPENAT2 = 437 };

static void use_files(void)
{
	unsigned long how[3] = { O_WRONLY };
	struct statx status;

	syscall(SYS_mkdirat, AT_FDCWD, "folder", 0750);
	syscall(SYS_openat, AT_FDCWD, "file", O_RDWR | O_CREAT, 0640);
	syscall(CALL_OPENAT2, AT_FDCWD, "absent", how, sizeof how);
	syscall(SYS_newfstatat, AT_FDCWD, "file", &status, 0);
	syscall(SYS_newfstatat, AT_FDCWD, "folder", &status, AT_SYMLINK_NOFOLLOW);
	syscall(SYS_newfstatat, 2, "", &status, AT_EMPTY_PATH);
	syscall(SYS_statx, AT_FDCWD, "folder", AT_EMPTY_PATH, STATX_TYPE, &status);
	syscall(SYS_faccessat, AT_FDCWD, "file", R_OK);
	syscall(SYS_renameat2, AT_FDCWD, "file", AT_FDCWD, "renamed", 0);
	syscall(SYS_unlinkat, AT_FDCWD, "renamed", 0);
	syscall(SYS_unlinkat, AT_FDCWD, "folder", AT_REMOVEDIR);
}

static void use_descriptors(void)
{
	int ends[2];

	syscall(SYS_pipe2, ends, O_CLOEXEC);
	syscall(SYS_dup3, 2, 40, O_CLOEXEC);
	syscall(SYS_accept4, 99, NULL, NULL, 0);
	syscall(SYS_ppoll, &(struct pollfd){ .fd = ends[0] }, 1, &(struct timespec){ 0, 3000000 },
		NULL, 0);
	syscall(SYS_pselect6, 0, NULL, NULL, NULL, &(struct timespec){ 0, 2000000 }, NULL);
}

static void use_processes(void)
{
	pid_t child;

	if (fork() == 0)
		_exit(0);
	wait(NULL);
	posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){ "true", NULL }, NULL);
	wait(NULL);
}

int main(void)
{
	getppid();
	use_files();
	use_descriptors();
	use_processes();
	getppid();
	return 3;
}
