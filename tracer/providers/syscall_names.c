/*
 * Scripts probe open, stat and fork, but libc calls openat, newfstatat and clone, and newer CPUs
 * have only those. Solaris, macOS and FreeBSD have names of their own besides.
 */
#include "tracer/providers/syscall_names.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>

#include "tracer/probe/hit.h"
#include "tracer/task/thread.h"

/* --- When a call stands for a classic one --- */

static uint64_t word_at(struct thread *thread, uint64_t address)
{
	uint64_t word = 0;

	return thread->memory.read(thread, address, &word, sizeof word) ? word : 0;
}

/* With AT_EMPTY_PATH and an empty path, a call works on its directory descriptor itself. */
static bool lacks_path(struct thread *thread, uint64_t path, uint64_t flags)
{
	char first = '\0';

	return (flags & AT_EMPTY_PATH) && (!thread->memory.read(thread, path, &first, 1) || !first);
}

/* What a call works on: it tells stat from lstat and fstat, and chown from its kin. */
enum operand { ON_PATH, ON_LINK, ON_DESCRIPTOR };

static enum operand operand_of(struct thread *thread, uint64_t path, uint64_t flags)
{
	if (lacks_path(thread, path, flags))
		return ON_DESCRIPTOR;
	return flags & AT_SYMLINK_NOFOLLOW ? ON_LINK : ON_PATH;
}

static bool are_whole_seconds(struct thread *thread, uint64_t address)
{
	struct timespec times[2];

	return thread->memory.read(thread, address, times, sizeof times) && !times[0].tv_nsec &&
	       !times[1].tv_nsec;
}

#define CONDITION(name, expression)                                                                \
	static bool name(UNUSED struct thread *thread, const uint64_t *arguments)                  \
	{                                                                                          \
		return expression;                                                                 \
	}

/* clang-format off */
CONDITION(at_is_stat,     operand_of(thread, arguments[1], arguments[3]) == ON_PATH)
CONDITION(at_is_lstat,    operand_of(thread, arguments[1], arguments[3]) == ON_LINK)
CONDITION(at_is_fstat,    operand_of(thread, arguments[1], arguments[3]) == ON_DESCRIPTOR)
CONDITION(statx_is_stat,  operand_of(thread, arguments[1], arguments[2]) == ON_PATH)
CONDITION(statx_is_lstat, operand_of(thread, arguments[1], arguments[2]) == ON_LINK)
CONDITION(statx_is_fstat, operand_of(thread, arguments[1], arguments[2]) == ON_DESCRIPTOR)
CONDITION(is_creat,       (arguments[2] & ~O_LARGEFILE) == (O_CREAT | O_WRONLY | O_TRUNC))
CONDITION(is_unlink,      !(arguments[2] & AT_REMOVEDIR))
CONDITION(is_rmdir,       arguments[2] & AT_REMOVEDIR)
CONDITION(is_chown,       operand_of(thread, arguments[1], arguments[4]) == ON_PATH)
CONDITION(is_lchown,      operand_of(thread, arguments[1], arguments[4]) == ON_LINK)
CONDITION(is_fchown,      lacks_path(thread, arguments[1], arguments[4]))
CONDITION(is_chmod,       !lacks_path(thread, arguments[1], arguments[3]))
CONDITION(is_fchmod,      lacks_path(thread, arguments[1], arguments[3]))
CONDITION(is_rename,      !(arguments[4] & RENAME_EXCHANGE))
CONDITION(has_path,       arguments[1] && !lacks_path(thread, arguments[1], arguments[3]))
CONDITION(is_utime,       are_whole_seconds(thread, arguments[2]))
CONDITION(is_wait,        (int)arguments[0] == -1 && !(int)arguments[2] && !arguments[3])
CONDITION(is_wait3,       (int)arguments[0] == -1 && arguments[3])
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

void successor_present(const struct successor *successor, const struct classic_call *call)
{
	for (size_t i = 0; !call->has_returned && successor->arguments[i]; i++)
		call->hit->values[i] = call->arguments[successor->arguments[i] - '0'];
	if (successor->convert)
		successor->convert(call);
}

/* --- The tables --- */

const struct successor successors[] = {
	{ "open", "openat", .arguments = "123" },
	{ "open", "openat2", "1", .convert = open_from_openat2 },
	{ "creat", "openat", "13", .applies = is_creat, .is_typical = is_creat },
	{ "stat", "newfstatat", "12", .applies = at_is_stat },
	{ "lstat", "newfstatat", "12", .applies = at_is_lstat },
	{ "fstat", "newfstatat", "02", .applies = at_is_fstat },
	{ "stat", "statx", "14", .applies = statx_is_stat, .convert = stat_from_statx },
	{ "lstat", "statx", "14", .applies = statx_is_lstat, .convert = stat_from_statx },
	{ "fstat", "statx", "04", .applies = statx_is_fstat, .convert = stat_from_statx },
	{ "access", "faccessat", .arguments = "12" },
	{ "access", "faccessat2", .arguments = "12" },
	{ "chmod", "fchmodat", .arguments = "12" },
	{ "chmod", "fchmodat2", "12", .applies = is_chmod },
	{ "fchmod", "fchmodat2", "02", .applies = is_fchmod },
	{ "chown", "fchownat", "123", .applies = is_chown },
	{ "lchown", "fchownat", "123", .applies = is_lchown },
	{ "fchown", "fchownat", "023", .applies = is_fchown },
	{ "link", "linkat", .arguments = "13" },
	{ "symlink", "symlinkat", .arguments = "02" },
	{ "readlink", "readlinkat", .arguments = "123" },
	{ "mkdir", "mkdirat", .arguments = "12" },
	{ "mknod", "mknodat", .arguments = "123" },
	{ "unlink", "unlinkat", "1", .applies = is_unlink },
	{ "rmdir", "unlinkat", "1", .applies = is_rmdir },
	{ "rename", "renameat", .arguments = "13" },
	{ "rename", "renameat2", "13", .applies = is_rename },
	{ "utimes", "utimensat", "12", .applies = has_path, .convert = utimes_from_utimensat },
	{ "utime", "utimensat", "12", .applies = has_path, .is_typical = is_utime,
	  .convert = utime_from_utimensat },
	{ "getdents", "getdents64", "012", .convert = getdents_from_getdents64 },

	{ "fork", "clone", "", .applies = clone_is_fork },
	{ "fork", "clone3", "", .applies = clone3_is_fork },
	{ "vfork", "clone", "", .applies = clone_is_vfork },
	{ "vfork", "clone3", "", .applies = clone3_is_vfork },
	{ "execve", "execveat", .arguments = "123" },
	{ "exit", "exit_group", .arguments = "0" },
	{ "waitpid", "wait4", .arguments = "012" },
	{ "wait3", "wait4", "123", .is_typical = is_wait3 },
	{ "wait", "wait4", "1", .is_typical = is_wait },
	{ "getpgrp", "getpgid", "", .applies = is_for_self },
	{ "getrlimit", "prlimit64", "13", .applies = is_getrlimit },
	{ "setrlimit", "prlimit64", "12", .applies = is_setrlimit },

	{ "pause", "ppoll", "", .applies = is_pause, .is_typical = is_pause },
	{ "poll", "ppoll", "01", .convert = poll_from_ppoll },
	{ "select", "pselect6", "01234", .convert = select_from_pselect6 },
	{ "nanosleep", "clock_nanosleep", "23", .applies = is_relative },
	{ "epoll_wait", "epoll_pwait", .arguments = "0123" },
	{ "epoll_wait", "epoll_pwait2", "012", .convert = epoll_wait_from_epoll_pwait2 },
	{ "epoll_create", "epoll_create1", .arguments = "" },
	{ "eventfd", "eventfd2", .arguments = "0" },
	{ "signalfd", "signalfd4", .arguments = "012" },
	{ "inotify_init", "inotify_init1", .arguments = "" },
	{ "semop", "semtimedop", .arguments = "012" },
	{ "pipe", "pipe2", .arguments = "0" },
	{ "dup2", "dup3", .arguments = "01" },
	{ "accept", "accept4", .arguments = "012" },
	{ "recv", "recvfrom", .arguments = "0123" },
	{ "send", "sendto", .arguments = "0123" },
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
