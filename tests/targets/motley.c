/* Makes calls with arguments of every kind that is decoded, the same ones in each run. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

/* Past libc, which would change some calls and serve others itself. */
#define CALL(name, ...) syscall(SYS_##name, __VA_ARGS__)
#define BAD ((void *)8)

enum { MASK_SIZE = 8, NO_FILE = 99 };

static char space[4096];
static struct iovec pieces[] = { { space, 3 }, { space + 3, 40 } };
static const struct timespec moment = { 0, 1000 };

static void files(void)
{
	int fd = CALL(openat, AT_FDCWD, "a \"file\"\n\303\251", O_RDWR | O_CREAT | O_SYNC, 0640);
	struct flock lock = { .l_type = F_WRLCK, .l_len = 5 };
	struct timespec times[] = { { 1000000000, 5 }, { 0, UTIME_OMIT } };
	off_t offset = 1;

	CALL(write, fd, "\0001\0a\377\t\v\f\r\\ and then more than fits in a line", 43L);
	CALL(pwritev, fd, pieces, 2L, 50L, 0L);
	CALL(preadv2, fd, pieces, 2L, 88L, 0L, RWF_HIPRI);
	CALL(lseek, fd, -2L, SEEK_END);
	CALL(fcntl, fd, F_SETLK, &lock);
	CALL(fcntl, fd, F_OFD_GETLK, &lock);
	CALL(fcntl, fd, F_SETFL, (long)O_APPEND);
	CALL(fcntl, CALL(fcntl, fd, F_DUPFD_CLOEXEC, 20L), F_GETFD, 0L);
	CALL(fcntl, fd, F_GETFL, 0L);
	CALL(fcntl, fd, F_GETLEASE, 0L);
	CALL(flock, fd, LOCK_SH | LOCK_NB);
	CALL(fchmod, fd, 04751);
	CALL(fchown, fd, -1, -1);
	CALL(utimensat, fd, NULL, times, 0);
	CALL(fstat, fd, space);
	CALL(statx, fd, "", AT_EMPTY_PATH, STATX_MODE | STATX_SIZE, space);
	CALL(statx, AT_FDCWD, "/dev/null", AT_STATX_DONT_SYNC, STATX_BASIC_STATS, space);
	CALL(fallocate, NO_FILE, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, 0L, 1L);
	CALL(sync_file_range, NO_FILE, 0L, 1L, SYNC_FILE_RANGE_WRITE);
	CALL(sendfile, CALL(memfd_create, "copy", MFD_CLOEXEC), fd, &offset, 4L);
	CALL(copy_file_range, fd, &offset, NO_FILE, NULL, 4L, 0);
	CALL(symlinkat, "far away", AT_FDCWD, "link");
	CALL(readlinkat, AT_FDCWD, "link", space, 100L);
	CALL(renameat2, AT_FDCWD, "link", AT_FDCWD, "other", RENAME_NOREPLACE);
	CALL(unlinkat, AT_FDCWD, "other", 0);
	CALL(unlinkat, AT_FDCWD, "other", AT_REMOVEDIR);
	CALL(faccessat, AT_FDCWD, "other", R_OK | X_OK);
	CALL(mknodat, NO_FILE, "device", S_IFCHR | 0600, (unsigned)makedev(1, 3));
	CALL(inotify_add_watch, CALL(inotify_init1, IN_CLOEXEC), ".", IN_CREATE | IN_ONLYDIR);
	CALL(umask, 0);
	CALL(close_range, 20, ~0U, 0);
}

static void sockets(void)
{
	struct sockaddr_un abstract = { AF_UNIX, "\0nobody" };
	struct sockaddr_in6 six = { AF_INET6, htons(9), .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct ifreq interface = { .ifr_name = "lo" };
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct mmsghdr many = { { .msg_iov = pieces, .msg_iovlen = 2 }, 0 };
	struct msghdr message = { NULL, 0, pieces, 2, &control, sizeof control, 0 };
	int ends[2], one = 1, fd = CALL(socket, AF_INET, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_TCP);
	socklen_t size = 64;

	CALL(setsockopt, fd, SOL_TCP, TCP_NODELAY, &one, 4);
	CALL(setsockopt, fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 2 }, 8);
	CALL(setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &moment, 16);
	CALL(setsockopt, fd, SOL_IP, IP_TTL, &one, 4);
	CALL(getsockopt, fd, SOL_SOCKET, SO_ERROR, space, &size);
	CALL(getsockopt, fd, SOL_SOCKET, SO_TYPE, space, &size);
	CALL(ioctl, fd, FIONBIO, &one);
	CALL(ioctl, fd, SIOCGIFINDEX, &interface);
	CALL(ioctl, fd, SIOCGIFFLAGS, &interface);
	CALL(connect, NO_FILE, &six, sizeof six);
	CALL(connect, NO_FILE, &abstract, 9);
	CALL(connect, NO_FILE, &(struct sockaddr){ AF_UNSPEC }, 16);
	CALL(socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends);
	size = 64;
	CALL(getsockopt, ends[0], SOL_SOCKET, SO_PEERCRED, space, &size);
	CALL(getsockname, ends[0], space, &size);
	CALL(sendmsg, ends[0], &message, MSG_NOSIGNAL);
	CALL(ioctl, ends[1], FIONREAD, &one);
	CALL(recvmsg, ends[1], &message, MSG_CMSG_CLOEXEC);
	CALL(recvmsg, ends[1], &message, MSG_DONTWAIT);
	CALL(sendmmsg, ends[0], &many, 1, 0);
	CALL(recvmmsg, ends[1], &many, 1, MSG_PEEK, NULL);
	CALL(recvfrom, ends[1], space, 2L, MSG_TRUNC, space + 64, &size);
	CALL(recvfrom, ends[1], space, 2L, MSG_DONTWAIT, space + 64, &size);
	CALL(sendto, ends[0], "x", 1L, 0, NULL, 0);
	CALL(shutdown, ends[0], SHUT_RDWR);
}

static void waiting(void)
{
	int ready = CALL(eventfd2, 1, EFD_NONBLOCK), poller = CALL(epoll_create1, 0);
	struct epoll_event event = { EPOLLIN | EPOLLET, { .u64 = 7 } };
	struct pollfd watched[] = { { ready, POLLIN | POLLOUT, 0 }, { -1, 0, 0 } };
	struct itimerspec later = { .it_value.tv_sec = 100 };
	fd_set set = { 0 };
	int word = 0, timer;

	CALL(epoll_ctl, poller, EPOLL_CTL_ADD, ready, &event);
	CALL(epoll_pwait, poller, space, 4, -1, &(uint64_t){ 3 }, MASK_SIZE);
	CALL(epoll_ctl, poller, EPOLL_CTL_DEL, ready, &event);
	CALL(ppoll, watched, 2, NULL, NULL, MASK_SIZE);
	CALL(ppoll, watched, 1, &(struct timespec){ 1, 0 }, NULL, MASK_SIZE);
	CALL(ppoll, NULL, 0, &(struct timespec){ 0 }, NULL, MASK_SIZE);
	FD_SET(ready, &set);
	FD_SET(poller, &set);
	CALL(pselect6, poller + 1, NULL, &set, NULL, NULL, NULL);
	CALL(futex, &word, FUTEX_WAIT_PRIVATE, 0, &moment);
	CALL(futex, &word, FUTEX_WAKE_BITSET, 1, NULL, NULL, 6);
	CALL(futex, &word, FUTEX_CMP_REQUEUE_PRIVATE, 1, 2L, &timer, 0);
	CALL(futex, &word, FUTEX_UNLOCK_PI, 0);
	CALL(clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &moment, space);
	CALL(nanosleep, &moment, space);
	CALL(timerfd_settime, CALL(timerfd_create, CLOCK_BOOTTIME, TFD_CLOEXEC), 0, &later, space);
	CALL(timer_create, CLOCK_REALTIME, &(struct sigevent){ .sigev_signo = SIGHUP }, &timer);
	CALL(timer_settime, timer, 0, &later, NULL);
	CALL(setitimer, ITIMER_VIRTUAL, &later, space);
	CALL(gettimeofday, space, NULL);
}

static void on_signal(int signal)
{
	(void)signal;
}

static void signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NODEFER };
	uint64_t all = ~UINT64_C(0), some = 1 << (SIGUSR2 - 1) | UINT64_C(7) << 31, none = 0;

	sigaction(SIGUSR2, &action, NULL);
	CALL(rt_sigaction, SIGRTMIN + 1, NULL, space, MASK_SIZE);
	CALL(rt_sigprocmask, SIG_BLOCK, &all, NULL, MASK_SIZE);
	CALL(rt_sigprocmask, SIG_SETMASK, &some, space, MASK_SIZE);
	sigqueue(getpid(), SIGUSR2, (union sigval){ .sival_ptr = BAD });
	CALL(rt_sigpending, space, MASK_SIZE);
	CALL(rt_sigtimedwait, &some, space, &moment, MASK_SIZE);
	CALL(tgkill, getpid(), getpid(), SIGUSR2);
	CALL(rt_sigsuspend, &none, MASK_SIZE);
	CALL(signalfd4, -1, &some, MASK_SIZE, SFD_CLOEXEC);
	CALL(sigaltstack, NULL, space);
	CALL(kill, getpid(), 0);
	CALL(kill, getpid(), SIGWINCH);
}

static void processes(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	int status;

	CALL(rt_sigprocmask, SIG_BLOCK, &(uint64_t){ 1 << (SIGCHLD - 1) }, NULL, MASK_SIZE);
	if (fork() == 0)
		_exit(3);
	CALL(wait4, -1, &status, WUNTRACED, NULL);
	if (fork() == 0)
		raise(SIGKILL);
	CALL(waitid, P_ALL, 0, space, WEXITED | WNOWAIT, NULL);
	CALL(wait4, -1, &status, 0, NULL);
	CALL(wait4, -1, &status, WNOHANG | __WALL, NULL);
	CALL(execve, "/missing", (const char *[]){ "it's", "", NULL }, (const char *[]){ "A=", 0 });
	CALL(prctl, PR_SET_NAME, "renamed");
	CALL(prctl, PR_GET_NAME, space);
	CALL(prctl, PR_SET_PDEATHSIG, (long)SIGTERM);
	CALL(prctl, PR_GET_DUMPABLE, 0L, 0L, 0L, 0L);
	CALL(prctl, PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L);
	CALL(prlimit64, 0, RLIMIT_CORE, &(struct rlimit){ 0, 0 }, NULL);
	CALL(sched_getaffinity, 0, 128, space);
	CALL(sched_getscheduler, 0);
	CALL(sched_getparam, 0, space);
	CALL(sched_get_priority_max, SCHED_FIFO);
	CALL(getresuid, space, space + 4, space + 8);
	CALL(getcpu, space, NULL, NULL);
	CALL(capget, &header, space);
	CALL(personality, 0xffffffff);
	CALL(uname, space);
	CALL(membarrier, 0, 0, 0);
	CALL(ioprio_get, 1, 0);
	CALL(unshare, CLONE_FS);
}

static void memory(void)
{
	char *map = mmap(NULL, 8192, PROT_READ, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	CALL(msync, map, 4096L, MS_SYNC);
	CALL(madvise, map, 4096L, MADV_DONTDUMP);
	CALL(mremap, map, 8192L, 4096L, MREMAP_MAYMOVE);
	CALL(shmctl, CALL(shmget, IPC_PRIVATE, 56L, IPC_CREAT | 0600), IPC_RMID, NULL);
}

static void terminal(void)
{
	int fd = CALL(openat, AT_FDCWD, "/dev/ptmx", O_RDWR | O_NOCTTY);

	CALL(ioctl, fd, TIOCSPTLCK, &(int){ 0 });
	CALL(ioctl, fd, TCGETS, space);
	CALL(ioctl, fd, TIOCSWINSZ, &(struct winsize){ 24, 80, 0, 0 });
	CALL(ioctl, fd, TCFLSH, (long)TCIFLUSH);
	CALL(ioctl, NO_FILE, _IOWR(0xee, 1, long), 0L);
}

static void mistakes(void)
{
	CALL(chdir, BAD);
	CALL(write, NO_FILE, BAD, 5L);
	CALL(writev, NO_FILE, BAD, 2L);
	CALL(writev, NO_FILE, &(struct iovec){ BAD, 1 }, 1L);
	CALL(readv, NO_FILE, pieces, 2L);
	CALL(sendmsg, NO_FILE, BAD, 0);
	CALL(execve, "/missing", BAD, NULL);
	CALL(openat, NO_FILE, "x", O_WRONLY | O_DIRECTORY | 1 << 30);
	CALL(lseek, NO_FILE, 0L, 77);
	CALL(mprotect, BAD, 1L, 0x100L);
	CALL(fcntl, NO_FILE, 777, 5L);
	CALL(rt_sigaction, 99, BAD, NULL, MASK_SIZE);
}

int main(void)
{
	files();
	sockets();
	waiting();
	signals();
	processes();
	memory();
	terminal();
	mistakes();
	return 0;
}
