/*
 * To the kernel, a request to stop is like a signal that has no handler, and so is any signal that
 * a traced program ignores. Every system call has one place below, by what it does when that comes.
 */
#include "tracer/task/syscall/classes.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/text.h"

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441 /* on every CPU */
#endif

/* clang-format off */
#define RECEIVE_TIMEOUT { TIMEOUT_RECEIVE_OPTION, 0, EAGAIN }
#define SEND_TIMEOUT { TIMEOUT_SEND_OPTION, 0, EAGAIN }

/*
 * Each row is a struct unrestartable_call, in which an argument goes by its index:
 *
 *	{ number, { timeout's form, argument, errno }, { I/O's form, argument, way, file, flags } }
 */
static const struct unrestartable_call unrestartable_calls[] = {
	/* Timed. */
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait,      { TIMEOUT_MILLISECONDS, 3, 0 },          { 0 } },
#endif
	{ SYS_epoll_pwait,     { TIMEOUT_MILLISECONDS, 3, 0 },          { 0 } },
	{ SYS_epoll_pwait2,    { TIMEOUT_TIMESPEC, 3, 0 },              { 0 } },
	{ SYS_rt_sigtimedwait, { TIMEOUT_TIMESPEC, 2, EAGAIN },         { 0 } },
	{ SYS_semtimedop,      { TIMEOUT_TIMESPEC, 3, EAGAIN },         { 0 } },
	{ SYS_semop,           { TIMEOUT_NEVER, 0, 0 },                 { 0 } },
	{ SYS_fallocate,       { TIMEOUT_NEVER, 0, 0 },                 { 0 } }, /* on tmpfs */
	{ SYS_accept,          RECEIVE_TIMEOUT,                         { 0 } },
	{ SYS_accept4,         RECEIVE_TIMEOUT,                         { 0 } },
	{ SYS_connect,         { TIMEOUT_SEND_OPTION, 0, EINPROGRESS }, { 0 } },

	/* Partial. */
	{ SYS_read,            RECEIVE_TIMEOUT, { IO_BUFFER, 1, WAY_READS, 0, 0 } },
	{ SYS_readv,           RECEIVE_TIMEOUT, { IO_VECTOR, 1, WAY_READS, 0, 0 } },
	{ SYS_pread64,         { 0 },           { IO_BUFFER, 1, WAY_READS, 0, 0 } },
	{ SYS_preadv,          { 0 },           { IO_VECTOR, 1, WAY_READS, 0, 0 } },
	{ SYS_preadv2,         RECEIVE_TIMEOUT, { IO_VECTOR, 1, WAY_READS, 0, 5 } },
	{ SYS_recvfrom,        RECEIVE_TIMEOUT, { IO_BUFFER, 1, WAY_RECEIVES, 0, 3 } },
	{ SYS_recvmsg,         RECEIVE_TIMEOUT, { IO_MESSAGE, 1, WAY_RECEIVES, 0, 2 } },
	{ SYS_recvmmsg,        RECEIVE_TIMEOUT, { IO_MESSAGES, 1, WAY_RECEIVES, 0, 3 } },
	{ SYS_write,           SEND_TIMEOUT,    { IO_BUFFER, 1, WAY_WRITES, 0, 0 } },
	{ SYS_writev,          SEND_TIMEOUT,    { IO_VECTOR, 1, WAY_WRITES, 0, 0 } },
	{ SYS_pwritev2,        SEND_TIMEOUT,    { IO_VECTOR, 1, WAY_WRITES, 0, 5 } },
	{ SYS_sendto,          SEND_TIMEOUT,    { IO_BUFFER, 1, WAY_SENDS, 0, 3 } },
	{ SYS_sendmsg,         SEND_TIMEOUT,    { IO_MESSAGE, 1, WAY_SENDS, 0, 2 } },
	{ SYS_sendmmsg,        SEND_TIMEOUT,    { IO_MESSAGES, 1, WAY_SENDS, 0, 3 } },
	{ SYS_sendfile,        SEND_TIMEOUT,    { IO_COPY, 3, WAY_WRITES, 0, 0 } },
	{ SYS_copy_file_range, { 0 },           { IO_COPY, 4, WAY_WRITES, 2, 0 } },
	{ SYS_getrandom,       { 0 },           { IO_BUFFER, 0, WAY_NO_FILE, 0, 0 } },
	{ SYS_splice,         { TIMEOUT_SPLICE, 0, EAGAIN },      { IO_COPY, 4, WAY_WRITES, 2, 0 } },
	{ SYS_io_getevents,   { TIMEOUT_TIMESPEC, 4, 0 },         { IO_EVENTS, 1, 0, 0, 0 } },
	{ SYS_io_pgetevents,  { TIMEOUT_TIMESPEC_RENEWED, 4, 0 }, { IO_EVENTS, 1, 0, 0, 0 } },
	{ SYS_io_uring_enter, { TIMEOUT_URING, 4, ETIME },        { IO_SUBMISSIONS, 1, 0, 0, 0 } },
};
/* clang-format on */

/* These go by name, since neither every CPU nor every kernel's headers have them all. */
static const char restartable_calls[] =
	"clock_nanosleep clone clone3 creat execve execveat fcntl flock fork futex futex_wait "
	"futex_waitv ioctl mq_timedreceive mq_timedsend msgrcv msgsnd nanosleep open "
	"open_by_handle_at openat openat2 pause poll ppoll pselect6 ptrace pwrite64 pwritev "
	"restart_syscall rt_sigsuspend select syslog tee vfork vmsplice wait4 waitid ";

/* Waiting for a disk does not count as blocking: only a fatal signal can end it. */
static const char not_blocking_calls[] =
	"_sysctl access acct add_key adjtimex afs_syscall alarm arch_prctl bind bpf brk "
	"cachestat capget capset chdir chmod chown chroot clock_adjtime clock_getres "
	"clock_gettime clock_settime close close_range create_module delete_module dup dup2 "
	"dup3 epoll_create epoll_create1 epoll_ctl epoll_ctl_old epoll_wait_old eventfd "
	"eventfd2 exit exit_group faccessat faccessat2 fadvise64 fanotify_init fanotify_mark "
	"fchdir fchmod fchmodat fchmodat2 fchown fchownat fdatasync fgetxattr file_getattr "
	"file_setattr finit_module flistxattr fremovexattr fsconfig fsetxattr fsmount fsopen "
	"fspick fstat fstatfs fsync ftruncate futex_requeue futex_wake futimesat "
	"get_kernel_syms get_mempolicy get_robust_list get_thread_area getcpu getcwd getdents "
	"getdents64 getegid geteuid getgid getgroups getitimer getpeername getpgid getpgrp "
	"getpid getpmsg getppid getpriority getresgid getresuid getrlimit getrusage getsid "
	"getsockname getsockopt gettid gettimeofday getuid getxattr getxattrat init_module "
	"inotify_add_watch inotify_init inotify_init1 inotify_rm_watch io_cancel io_destroy "
	"io_setup io_submit io_uring_register io_uring_setup ioperm iopl ioprio_get ioprio_set "
	"kcmp kexec_file_load kexec_load keyctl kill landlock_add_rule landlock_create_ruleset "
	"landlock_restrict_self lchown lgetxattr link linkat listen listmount listns listxattr "
	"listxattrat llistxattr lookup_dcookie lremovexattr lseek lsetxattr lsm_get_self_attr "
	"lsm_list_modules lsm_set_self_attr lstat madvise map_shadow_stack mbind membarrier "
	"memfd_create memfd_secret migrate_pages mincore mkdir mkdirat mknod mknodat mlock "
	"mlock2 mlockall mmap modify_ldt mount mount_setattr move_mount move_pages mprotect "
	"mq_getsetattr mq_notify mq_open mq_unlink mremap mseal msgctl msgget msync munlock "
	"munlockall munmap name_to_handle_at newfstatat nfsservctl open_tree open_tree_attr "
	"perf_event_open personality pidfd_getfd pidfd_open pidfd_send_signal pipe pipe2 "
	"pivot_root pkey_alloc pkey_free pkey_mprotect prctl prlimit64 process_madvise "
	"process_mrelease process_vm_readv process_vm_writev putpmsg query_module quotactl "
	"quotactl_fd readahead readlink readlinkat reboot remap_file_pages removexattr "
	"removexattrat rename renameat renameat2 request_key rmdir rseq rseq_slice_yield "
	"rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn "
	"rt_tgsigqueueinfo sched_get_priority_max sched_get_priority_min sched_getaffinity "
	"sched_getattr sched_getparam sched_getscheduler sched_rr_get_interval "
	"sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield seccomp "
	"security semctl semget set_mempolicy set_mempolicy_home_node set_robust_list "
	"set_thread_area set_tid_address setdomainname setfsgid setfsuid setgid setgroups "
	"sethostname setitimer setns setpgid setpriority setregid setresgid setresuid setreuid "
	"setrlimit setsid setsockopt settimeofday setuid setxattr setxattrat shmat shmctl shmdt "
	"shmget shutdown sigaltstack signalfd signalfd4 socket socketpair stat statfs statmount "
	"statx swapoff swapon symlink symlinkat sync sync_file_range syncfs sysfs sysinfo "
	"tgkill time timer_create timer_delete timer_getoverrun timer_gettime timer_settime "
	"timerfd_create timerfd_gettime timerfd_settime times tkill truncate tuxcall umask "
	"umount2 uname unlink unlinkat unshare uprobe uretprobe uselib userfaultfd ustat utime "
	"utimensat utimes vhangup vserver ";

const struct unrestartable_call *syscall_find_unrestartable(long number)
{
	for (size_t i = 0; i < COUNT_OF(unrestartable_calls); i++)
		if (unrestartable_calls[i].number == number)
			return &unrestartable_calls[i];
	return NULL;
}

enum syscall_class syscall_class_of(long number)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(number);

	if (call)
		return call->io.form == IO_NONE ? SYSCALL_TIMED : SYSCALL_PARTIAL;

	AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)number);
	if (name && text_has_word(restartable_calls, name))
		return SYSCALL_RESTARTABLE;
	return name && text_has_word(not_blocking_calls, name) ? SYSCALL_NOT_BLOCKING
							       : SYSCALL_UNCLASSIFIED;
}
