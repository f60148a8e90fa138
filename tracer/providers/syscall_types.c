/* Prototypes of the usual system calls. A pointer to a structure is a `void *`. */
#include "tracer/providers/syscall_types.h"

#include "arch/arch.h"
#include "base/text.h"

static const struct prototype {
	const char *names; /* of the calls that share it */
	const char *parameters;
} prototypes[] = {
	{ "accept", "int fd, void *addr, int *addrlen" },
	{ "accept4", "int fd, void *addr, int *addrlen, int flags" },
	{ "access", "char *path, int mode" },
	{ "alarm", "uint_t seconds" },
	{ "arch_prctl", "int code, ulong_t addr" },
	{ "bind connect", "int fd, void *addr, int addrlen" },
	{ "brk set_tid_address", "void *addr" },
	{ "chdir chroot rmdir unlink", "char *path" },
	{ "chmod creat mkdir", "char *path, mode_t mode" },
	{ "chown lchown", "char *path, uid_t owner, gid_t group" },
	{ "clock_getres clock_gettime clock_settime", "int clock, void *time" },
	{ "clock_nanosleep", "int clock, int flags, void *request, void *remain" },
	{ "clone3", "void *args, size_t size" },
	{ "close dup fchdir fdatasync fsync syncfs", "int fd" },
	{ "close_range", "uint_t first, uint_t last, uint_t flags" },
	{ "copy_file_range splice",
	  "int in, loff_t *in_offset, int out, loff_t *out_offset, size_t count, uint_t flags" },
	{ "dup2", "int oldfd, int newfd" },
	{ "dup3", "int oldfd, int newfd, int flags" },
	{ "epoll_create", "int size" },
	{ "epoll_create1 inotify_init1 mlockall unshare", "int flags" },
	{ "epoll_ctl", "int epfd, int op, int fd, void *event" },
	{ "epoll_pwait",
	  "int epfd, void *events, int count, int timeout, void *mask, size_t masksize" },
	{ "epoll_wait", "int epfd, void *events, int count, int timeout" },
	{ "eventfd", "uint_t count" },
	{ "eventfd2", "uint_t count, int flags" },
	{ "execve", "char *path, char **argv, char **envp" },
	{ "execveat", "int dirfd, char *path, char **argv, char **envp, int flags" },
	{ "exit exit_group", "int status" },
	{ "faccessat", "int dirfd, char *path, int mode" },
	{ "faccessat2", "int dirfd, char *path, int mode, int flags" },
	{ "fadvise64", "int fd, off_t offset, off_t length, int advice" },
	{ "fallocate", "int fd, int mode, off_t offset, off_t length" },
	{ "fchmod", "int fd, mode_t mode" },
	{ "fchmodat mkdirat", "int dirfd, char *path, mode_t mode" },
	{ "fchown", "int fd, uid_t owner, gid_t group" },
	{ "fchownat", "int dirfd, char *path, uid_t owner, gid_t group, int flags" },
	{ "fcntl", "int fd, int command, ulong_t arg" },
	{ "fgetxattr", "int fd, char *name, void *value, size_t size" },
	{ "flock", "int fd, int operation" },
	{ "fork vfork pause sync sched_yield rt_sigreturn restart_syscall setsid munlockall", "" },
	{ "getpid getppid gettid getpgrp getuid geteuid getgid getegid", "" },
	{ "fstat fstatfs", "int fd, void *buf" },
	{ "ftruncate", "int fd, off_t length" },
	{ "futex", "int *addr, int op, int value, void *timeout, int *addr2, int value3" },
	{ "getcwd", "char *buf, size_t size" },
	{ "getdents getdents64", "int fd, void *entries, uint_t count" },
	{ "getgroups setgroups", "int size, gid_t *list" },
	{ "getitimer", "int which, void *value" },
	{ "getpeername getsockname", "int fd, void *addr, int *addrlen" },
	{ "getpgid getsid sched_getscheduler", "pid_t pid" },
	{ "getpriority", "int which, id_t who" },
	{ "getrandom", "void *buf, size_t count, uint_t flags" },
	{ "getresgid", "gid_t *real, gid_t *effective, gid_t *saved" },
	{ "getresuid", "uid_t *real, uid_t *effective, uid_t *saved" },
	{ "getrlimit setrlimit", "int resource, void *limit" },
	{ "getrusage", "int who, void *usage" },
	{ "getsockopt", "int fd, int level, int name, void *value, int *length" },
	{ "gettimeofday settimeofday", "void *time, void *zone" },
	{ "getxattr lgetxattr", "char *path, char *name, void *value, size_t size" },
	{ "inotify_add_watch", "int fd, char *path, uint32_t mask" },
	{ "inotify_rm_watch", "int fd, int watch" },
	{ "ioctl", "int fd, uint_t request, ulong_t arg" },
	{ "kill", "pid_t pid, int signal" },
	{ "link rename", "char *oldpath, char *newpath" },
	{ "linkat renameat2",
	  "int olddirfd, char *oldpath, int newdirfd, char *newpath, int flags" },
	{ "listen", "int fd, int backlog" },
	{ "lseek", "int fd, off_t offset, int whence" },
	{ "lstat stat statfs", "char *path, void *buf" },
	{ "madvise", "void *addr, size_t length, int advice" },
	{ "memfd_create", "char *name, uint_t flags" },
	{ "mknod", "char *path, mode_t mode, dev_t device" },
	{ "mknodat", "int dirfd, char *path, mode_t mode, dev_t device" },
	{ "mlock munlock munmap", "void *addr, size_t length" },
	{ "mmap", "void *addr, size_t length, int prot, int flags, int fd, off_t offset" },
	{ "mount", "char *source, char *target, char *type, ulong_t flags, void *data" },
	{ "mprotect", "void *addr, size_t length, int prot" },
	{ "mremap", "void *addr, size_t length, size_t new_length, int flags, void *new_addr" },
	{ "msync", "void *addr, size_t length, int flags" },
	{ "nanosleep", "void *request, void *remain" },
	{ "newfstatat", "int dirfd, char *path, void *buf, int flags" },
	{ "open", "char *path, int flags, mode_t mode" },
	{ "openat", "int dirfd, char *path, int flags, mode_t mode" },
	{ "openat2", "int dirfd, char *path, void *how, size_t size" },
	{ "pidfd_open", "pid_t pid, uint_t flags" },
	{ "pidfd_send_signal", "int pidfd, int signal, void *info, uint_t flags" },
	{ "pipe", "int *fds" },
	{ "pipe2", "int *fds, int flags" },
	{ "poll", "void *fds, uint_t count, int timeout" },
	{ "ppoll", "void *fds, uint_t count, void *timeout, void *mask, size_t masksize" },
	{ "prctl", "int option, ulong_t arg2, ulong_t arg3, ulong_t arg4, ulong_t arg5" },
	{ "pread64 pwrite64", "int fd, char *buf, size_t count, off_t offset" },
	{ "preadv pwritev", "int fd, void *iov, int count, off_t offset" },
	{ "prlimit64", "pid_t pid, int resource, void *new_limit, void *old_limit" },
	{ "pselect6",
	  "int count, void *readfds, void *writefds, void *exceptfds, void *timeout, void *mask" },
	{ "ptrace", "long request, pid_t pid, void *addr, void *data" },
	{ "read write", "int fd, char *buf, size_t count" },
	{ "readlink", "char *path, char *buf, size_t size" },
	{ "readlinkat", "int dirfd, char *path, char *buf, size_t size" },
	{ "readv writev", "int fd, void *iov, int count" },
	{ "recv send", "int fd, char *buf, size_t count, int flags" },
	{ "recvfrom", "int fd, char *buf, size_t count, int flags, void *addr, int *addrlen" },
	{ "recvmmsg", "int fd, void *messages, uint_t count, int flags, void *timeout" },
	{ "recvmsg sendmsg", "int fd, void *message, int flags" },
	{ "renameat", "int olddirfd, char *oldpath, int newdirfd, char *newpath" },
	{ "rseq", "void *area, uint32_t size, int flags, uint32_t signature" },
	{ "rt_sigaction", "int signal, void *action, void *old_action, size_t masksize" },
	{ "rt_sigpending rt_sigsuspend", "void *mask, size_t masksize" },
	{ "rt_sigprocmask", "int how, void *mask, void *old_mask, size_t masksize" },
	{ "rt_sigqueueinfo", "pid_t pid, int signal, void *info" },
	{ "rt_sigtimedwait", "void *mask, void *info, void *timeout, size_t masksize" },
	{ "sched_getaffinity sched_setaffinity", "pid_t pid, size_t size, void *mask" },
	{ "select", "int count, void *readfds, void *writefds, void *exceptfds, void *timeout" },
	{ "sendfile", "int out, int in, off_t *offset, size_t count" },
	{ "sendmmsg", "int fd, void *messages, uint_t count, int flags" },
	{ "sendto", "int fd, char *buf, size_t count, int flags, void *addr, int addrlen" },
	{ "set_robust_list", "void *head, size_t size" },
	{ "setgid", "gid_t gid" },
	{ "setitimer", "int which, void *value, void *old_value" },
	{ "setpgid", "pid_t pid, pid_t pgid" },
	{ "setpriority", "int which, id_t who, int priority" },
	{ "setresgid", "gid_t real, gid_t effective, gid_t saved" },
	{ "setresuid", "uid_t real, uid_t effective, uid_t saved" },
	{ "setsockopt", "int fd, int level, int name, void *value, int length" },
	{ "setuid", "uid_t uid" },
	{ "setxattr lsetxattr", "char *path, char *name, void *value, size_t size, int flags" },
	{ "shutdown", "int fd, int how" },
	{ "sigaltstack", "void *stack, void *old_stack" },
	{ "signalfd4", "int fd, void *mask, size_t masksize, int flags" },
	{ "socket", "int domain, int type, int protocol" },
	{ "socketpair", "int domain, int type, int protocol, int *fds" },
	{ "statx", "int dirfd, char *path, int flags, uint_t mask, void *buf" },
	{ "symlink", "char *target, char *path" },
	{ "symlinkat", "char *target, int dirfd, char *path" },
	{ "sysinfo times uname", "void *buf" },
	{ "tgkill", "pid_t pid, pid_t tid, int signal" },
	{ "time", "time_t *time" },
	{ "timerfd_create", "int clock, int flags" },
	{ "timerfd_settime", "int fd, int flags, void *value, void *old_value" },
	{ "tkill", "pid_t tid, int signal" },
	{ "truncate", "char *path, off_t length" },
	{ "umask", "mode_t mask" },
	{ "umount2", "char *target, int flags" },
	{ "unlinkat", "int dirfd, char *path, int flags" },
	{ "utime utimes", "char *path, void *times" },
	{ "utimensat", "int dirfd, char *path, void *times, int flags" },
	{ "wait", "int *status" },
	{ "wait3", "int *status, int options, void *usage" },
	{ "wait4", "pid_t pid, int *status, int options, void *usage" },
	{ "waitid", "int type, id_t id, void *info, int options, void *usage" },
	{ "waitpid", "pid_t pid, int *status, int options" },
};

static const struct probe_argument longs[ARCH_SYSCALL_ARGUMENTS] = {
	{ NULL, "long" }, { NULL, "long" }, { NULL, "long" },
	{ NULL, "long" }, { NULL, "long" }, { NULL, "long" },
};

static const struct probe_signature unknown_signature = { COUNT_OF(longs), longs };
static const struct probe_signature return_signature = { 2, longs }; /* the result, twice */

/* "char *buf" or "int fd". */
static struct probe_argument parse_parameter(struct arena *arena, const char *text, size_t length)
{
	size_t name = length;

	while (text[name - 1] != ' ' && text[name - 1] != '*')
		name--;
	return (struct probe_argument){
		.name = arena_strndup(arena, text + name, length - name),
		.type = arena_strndup(arena, text, text[name - 1] == ' ' ? name - 1 : name),
	};
}

static const struct probe_signature *parse_parameters(struct arena *arena, const char *text)
{
	struct probe_signature *signature = ARENA_NEW(arena, struct probe_signature);
	struct probe_argument *arguments = arena_alloc(arena, sizeof longs);

	while (*text) {
		size_t length = strcspn(text, ",");

		arguments[signature->count++] = parse_parameter(arena, text, length);
		text += length + strspn(text + length, ", ");
	}
	signature->arguments = arguments;
	return signature;
}

static const char *parameters_of(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(prototypes); i++)
		if (text_has_word(prototypes[i].names, name))
			return prototypes[i].parameters;
	return NULL;
}

const struct probe_signature *syscall_signature(struct arena *arena, const char *name,
						bool is_return)
{
	if (is_return)
		return &return_signature;

	const char *parameters = parameters_of(name);
	return parameters ? parse_parameters(arena, parameters) : &unknown_signature;
}

bool syscall_begins_with(const char *name, const char *type)
{
	return text_starts_with(parameters_of(name) ?: "", type);
}
