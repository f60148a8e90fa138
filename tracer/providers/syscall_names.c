/*
 * Scripts probe open, stat and fork, but libc calls openat, newfstatat and clone, and newer CPUs
 * have only those. Solaris, macOS and FreeBSD have names of their own besides.
 */
#include "tracer/providers/syscall_names.h"

#include <fcntl.h>
#include <sched.h>

#include "tracer/control/thread.h"
#include "tracer/firing/hit.h"

/* --- When a call stands for a classic one --- */

static uint64_t word_at(struct thread *thread, uint64_t address)
{
	uint64_t word = 0;

	return thread->memory.read(thread, address, &word, sizeof word) ? word : 0;
}

enum stat_kind { IS_STAT, IS_LSTAT, IS_FSTAT };

static enum stat_kind kind_of_stat(struct thread *thread, uint64_t path, uint64_t flags)
{
	char first = '\0';

	if ((flags & AT_EMPTY_PATH) && (!thread->memory.read(thread, path, &first, 1) || !first))
		return IS_FSTAT;
	return flags & AT_SYMLINK_NOFOLLOW ? IS_LSTAT : IS_STAT;
}

#define CONDITION(name, expression)                                                                \
	static bool name(UNUSED struct thread *thread, const uint64_t *arguments)                  \
	{                                                                                          \
		return expression;                                                                 \
	}

/* clang-format off */
CONDITION(at_is_stat,     kind_of_stat(thread, arguments[1], arguments[3]) == IS_STAT)
CONDITION(at_is_lstat,    kind_of_stat(thread, arguments[1], arguments[3]) == IS_LSTAT)
CONDITION(at_is_fstat,    kind_of_stat(thread, arguments[1], arguments[3]) == IS_FSTAT)
CONDITION(statx_is_stat,  kind_of_stat(thread, arguments[1], arguments[2]) == IS_STAT)
CONDITION(statx_is_lstat, kind_of_stat(thread, arguments[1], arguments[2]) == IS_LSTAT)
CONDITION(statx_is_fstat, kind_of_stat(thread, arguments[1], arguments[2]) == IS_FSTAT)
CONDITION(is_creat,       (arguments[2] & ~O_LARGEFILE) == (O_CREAT | O_WRONLY | O_TRUNC))
CONDITION(is_unlink,      !(arguments[2] & AT_REMOVEDIR))
CONDITION(is_rmdir,       arguments[2] & AT_REMOVEDIR)
CONDITION(is_chown,       !(arguments[4] & AT_SYMLINK_NOFOLLOW))
CONDITION(is_lchown,      arguments[4] & AT_SYMLINK_NOFOLLOW)
CONDITION(is_pause,       !arguments[1] && !arguments[2] && !arguments[3])
CONDITION(is_relative,    !(arguments[1] & TIMER_ABSTIME))
CONDITION(is_getrlimit,   !(int)arguments[0] && !arguments[2])
CONDITION(is_setrlimit,   !(int)arguments[0] && arguments[2])
CONDITION(is_for_self,    !(int)arguments[0])
CONDITION(clone_is_fork,   !(arguments[0] & CLONE_VM))
CONDITION(clone_is_vfork,  (arguments[0] & CLONE_VM) && (arguments[0] & CLONE_VFORK))
CONDITION(clone3_is_fork,  clone_is_fork(thread, &(uint64_t){ word_at(thread, arguments[0]) }))
CONDITION(clone3_is_vfork, clone_is_vfork(thread, &(uint64_t){ word_at(thread, arguments[0]) }))
/* clang-format on */

/* --- Arguments that have changed their form --- */

/* struct open_how begins with the flags and the mode. */
static void unpack_open_how(struct hit *hit, const uint64_t *arguments, UNUSED struct timeval *room)
{
	hit->values[1] = word_at(hit->thread, arguments[2]);
	hit->values[2] = word_at(hit->thread, arguments[2] + sizeof(uint64_t));
}

static uint64_t milliseconds_at(struct thread *thread, uint64_t address)
{
	struct timespec time;

	if (!thread->memory.read(thread, address, &time, sizeof time))
		return (uint64_t)-1;
	return (uint64_t)time.tv_sec * 1000 + ((uint64_t)time.tv_nsec + NS_PER_MS - 1) / NS_PER_MS;
}

static void time_poll(struct hit *hit, const uint64_t *arguments, UNUSED struct timeval *room)
{
	hit->values[2] = milliseconds_at(hit->thread, arguments[2]);
}

static void time_epoll(struct hit *hit, const uint64_t *arguments, UNUSED struct timeval *room)
{
	hit->values[3] = milliseconds_at(hit->thread, arguments[3]);
}

static void time_select(struct hit *hit, const uint64_t *arguments, struct timeval *room)
{
	struct timespec time;

	if (!hit->thread->memory.read(hit->thread, arguments[4], &time, sizeof time))
		return;
	*room = (struct timeval){ time.tv_sec, time.tv_nsec / 1000 };
	hit->values[4] = HIT_RECORD_ADDRESS;
	hit->record = room;
	hit->record_size = sizeof *room;
}

void successor_set_arguments(const struct successor *successor, struct hit *hit,
			     const uint64_t *arguments, struct timeval *room)
{
	for (size_t i = 0; successor->arguments[i]; i++)
		hit->values[i] = arguments[successor->arguments[i] - '0'];
	if (successor->convert)
		successor->convert(hit, arguments, room);
}

/* --- The tables --- */

const struct successor successors[] = {
	{ "open", "openat", "123", NULL, NULL },
	{ "open", "openat2", "1", NULL, unpack_open_how },
	{ "creat", "openat", "13", is_creat, NULL },
	{ "stat", "newfstatat", "12", at_is_stat, NULL },
	{ "lstat", "newfstatat", "12", at_is_lstat, NULL },
	{ "fstat", "newfstatat", "02", at_is_fstat, NULL },
	{ "stat", "statx", "14", statx_is_stat, NULL },
	{ "lstat", "statx", "14", statx_is_lstat, NULL },
	{ "fstat", "statx", "04", statx_is_fstat, NULL },
	{ "access", "faccessat", "12", NULL, NULL },
	{ "access", "faccessat2", "12", NULL, NULL },
	{ "chmod", "fchmodat", "12", NULL, NULL },
	{ "chmod", "fchmodat2", "12", NULL, NULL },
	{ "chown", "fchownat", "123", is_chown, NULL },
	{ "lchown", "fchownat", "123", is_lchown, NULL },
	{ "link", "linkat", "13", NULL, NULL },
	{ "symlink", "symlinkat", "02", NULL, NULL },
	{ "readlink", "readlinkat", "123", NULL, NULL },
	{ "mkdir", "mkdirat", "12", NULL, NULL },
	{ "mknod", "mknodat", "123", NULL, NULL },
	{ "unlink", "unlinkat", "1", is_unlink, NULL },
	{ "rmdir", "unlinkat", "1", is_rmdir, NULL },
	{ "rename", "renameat", "13", NULL, NULL },
	{ "rename", "renameat2", "13", NULL, NULL },
	{ "utimes", "utimensat", "12", NULL, NULL },
	{ "utime", "utimensat", "12", NULL, NULL },
	{ "getdents", "getdents64", "012", NULL, NULL },

	{ "fork", "clone", "", clone_is_fork, NULL },
	{ "fork", "clone3", "", clone3_is_fork, NULL },
	{ "vfork", "clone", "", clone_is_vfork, NULL },
	{ "vfork", "clone3", "", clone3_is_vfork, NULL },
	{ "execve", "execveat", "123", NULL, NULL },
	{ "exit", "exit_group", "0", NULL, NULL },
	{ "waitpid", "wait4", "012", NULL, NULL },
	{ "wait3", "wait4", "123", NULL, NULL },
	{ "wait", "wait4", "1", NULL, NULL },
	{ "getpgrp", "getpgid", "", is_for_self, NULL },
	{ "getrlimit", "prlimit64", "13", is_getrlimit, NULL },
	{ "setrlimit", "prlimit64", "12", is_setrlimit, NULL },

	{ "pause", "ppoll", "", is_pause, NULL },
	{ "poll", "ppoll", "01", NULL, time_poll },
	{ "select", "pselect6", "01234", NULL, time_select },
	{ "nanosleep", "clock_nanosleep", "23", is_relative, NULL },
	{ "epoll_wait", "epoll_pwait", "0123", NULL, NULL },
	{ "epoll_wait", "epoll_pwait2", "012", NULL, time_epoll },
	{ "epoll_create", "epoll_create1", "", NULL, NULL },
	{ "eventfd", "eventfd2", "0", NULL, NULL },
	{ "signalfd", "signalfd4", "012", NULL, NULL },
	{ "inotify_init", "inotify_init1", "", NULL, NULL },
	{ "semop", "semtimedop", "012", NULL, NULL },
	{ "pipe", "pipe2", "0", NULL, NULL },
	{ "dup2", "dup3", "01", NULL, NULL },
	{ "accept", "accept4", "012", NULL, NULL },
	{ "recv", "recvfrom", "0123", NULL, NULL },
	{ "send", "sendto", "0123", NULL, NULL },
};
const size_t successor_count = COUNT_OF(successors);

const struct synonyms synonyms[] = {
	{ "open", "open64 open_nocancel open_extended" },
	{ "openat", "openat64 openat_nocancel" },
	{ "creat", "creat64" },
	{ "close", "close_nocancel" },
	{ "read", "read_nocancel" },
	{ "readv", "readv_nocancel" },
	{ "pread64", "pread pread_nocancel" },
	{ "preadv", "preadv_nocancel" },
	{ "write", "write_nocancel" },
	{ "writev", "writev_nocancel" },
	{ "pwrite64", "pwrite pwrite_nocancel" },
	{ "pwritev", "pwritev_nocancel" },
	{ "lseek", "lseek64 llseek" },
	{ "stat", "stat64" },
	{ "lstat", "lstat64" },
	{ "fstat", "fstat64" },
	{ "newfstatat", "fstatat fstatat64" },
	{ "statfs", "statfs64 statvfs statvfs64" },
	{ "fstatfs", "fstatfs64 fstatvfs fstatvfs64" },
	{ "getdents", "getdirentries getdirentries64" },
	{ "fcntl", "fcntl64 fcntl_nocancel" },
	{ "fsync", "fdsync fsync_nocancel" },
	{ "truncate", "truncate64" },
	{ "ftruncate", "ftruncate64" },
	{ "sendfile", "sendfile64" },
	{ "umount2", "umount unmount" },
	{ "mmap", "mmap64" },
	{ "msync", "msync_nocancel" },

	{ "fork", "fork1 forkall forksys" },
	{ "execve", "exece exec" },
	{ "exit_group", "rexit" },
	{ "wait4", "wait4_nocancel" },
	{ "waitid", "waitsys waitid_nocancel" },
	{ "getrlimit", "getrlimit64" },
	{ "setrlimit", "setrlimit64" },
	{ "gettid", "lwp_self" },
	{ "sched_yield", "yield" },
	{ "rt_sigaction", "sigaction" },
	{ "rt_sigprocmask", "sigprocmask" },
	{ "rt_sigpending", "sigpending" },
	{ "rt_sigreturn", "sigreturn" },
	{ "rt_sigsuspend", "sigsuspend sigsuspend_nocancel" },
	{ "rt_sigtimedwait", "sigtimedwait" },

	{ "poll", "poll_nocancel" },
	{ "ppoll", "pollsys" },
	{ "select", "select_nocancel" },
	{ "pselect6", "pselect pselect_nocancel" },
	{ "socket", "so_socket" },
	{ "socketpair", "so_socketpair" },
	{ "accept", "accept_nocancel" },
	{ "connect", "connect_nocancel" },
	{ "recvfrom", "recvfrom_nocancel" },
	{ "recvmsg", "recvmsg_nocancel" },
	{ "sendto", "sendto_nocancel" },
	{ "sendmsg", "sendmsg_nocancel" },
	{ "msgrcv", "msgrcv_nocancel" },
	{ "msgsnd", "msgsnd_nocancel" },
};
const size_t synonyms_count = COUNT_OF(synonyms);
