/*
 * libmortal.so, preloaded into the tracer, kills it just before its Nth ptrace request or write to
 * a target. It first says where it is. N is DIE_AT.
 * With DIE_AFTER_SIGNAL it counts only between two SIGWINCHes.
 */
// build: gcc -O2 -D_GNU_SOURCE
// lib: -O2
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef LIB

static long left;
static volatile sig_atomic_t is_counting;

static void switch_counting(int number)
{
	is_counting = !is_counting;
	write(STDOUT_FILENO, "switched\n", 9);
}

__attribute__((constructor)) static void read_settings(void)
{
	left = atol(getenv("DIE_AT") ?: "0");
	is_counting = !getenv("DIE_AFTER_SIGNAL");
	signal(SIGWINCH, switch_counting);
}

static void *count(const char *name)
{
	void *callers[16];

	if (is_counting && --left == 0) {
		backtrace_symbols_fd(callers, backtrace(callers, 16), STDERR_FILENO);
		kill(getpid(), SIGKILL);
	}
	return dlsym(RTLD_NEXT, name);
}

long ptrace(long request, long tid, long address, long data)
{
	return ((__typeof__(ptrace) *)count("ptrace"))(request, tid, address, data);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	return ((__typeof__(pwrite) *)count("pwrite"))(fd, bytes, size, offset);
}

ssize_t process_vm_writev(pid_t pid, const struct iovec *ours, unsigned long our_count,
			  const struct iovec *theirs, unsigned long their_count,
			  unsigned long flags)
{
	return ((__typeof__(process_vm_writev) *)count("process_vm_writev"))(
		pid, ours, our_count, theirs, their_count, flags);
}

#else

int main(void)
{
	return 0;
}

#endif
