/* Makes the calls whose structures, or whose names, differ with their arguments. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void set_times(long access_ns, long change_ns)
{
	struct timespec times[2] = { { 1000, access_ns }, { 2000, change_ns } };

	syscall(SYS_utimensat, AT_FDCWD, "file", times, 0);
}

int main(void)
{
	struct statx status;
	struct rusage usage;
	long entries[64];

	getppid();

	int fd = (int)syscall(SYS_openat, AT_FDCWD, "file", O_CREAT | O_WRONLY | O_TRUNC, 0600);
	syscall(SYS_write, fd, "hello world", 11);
	syscall(SYS_utimensat, fd, NULL, NULL, 0);
	set_times(UTIME_NOW, UTIME_NOW);
	set_times(UTIME_OMIT, 0);
	set_times(0, 0);
	set_times(5000, 7000);
	syscall(SYS_statx, AT_FDCWD, "file", 0, STATX_BASIC_STATS, &status);
	syscall(SYS_fchownat, fd, "", -1, -1, AT_EMPTY_PATH);
	syscall(SYS_renameat2, AT_FDCWD, "file", AT_FDCWD, "absent", RENAME_EXCHANGE);
	syscall(SYS_getdents64, open("/proc/self/fd", O_RDONLY), entries, sizeof entries);
	syscall(SYS_pselect6, 0, NULL, NULL, NULL, &(struct timespec){ 0, 2000 }, NULL);

	syscall(SYS_wait4, -1, NULL, 0, NULL);
	syscall(SYS_wait4, -1, NULL, 0, &usage);
	syscall(SYS_wait4, 1, NULL, WNOHANG, NULL);
	return 0;
}
