/*
 * A version number says little: a kernel can be built without a feature, and a sandbox can refuse
 * or lack one. So each feature is tried, on ourselves or, under an old kernel, on a child.
 */
#include "tracer/os/kernel.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sink.h"
#include "tracer/os/ptrace.h"

#define OLDEST_LINUX "5.4"

static struct error *check_procfs(void)
{
	char link[32] = "";

	if (readlink("/proc/self", link, sizeof link - 1) < 0 || strtol(link, NULL, 10) != getpid())
		return error_create("/proc does not show the processes of this PID namespace; "
				    "mount it with: mount -t proc proc /proc");
	return NULL;
}

static struct error *check_memory_access(void)
{
	char byte = 0, copy;
	struct iovec from = { &byte, 1 }, to = { &copy, 1 };

	if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0)
		return error_from_errno("udtrace needs a kernel with CONFIG_CROSS_MEMORY_ATTACH, "
					"and no sandbox that refuses process_vm_readv()");
	return NULL;
}

static _Noreturn void await_end(pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent)
		pause();
	_exit(0);
}

static bool stop_child(pid_t child)
{
	return ptrace_seize(child, 0) && ptrace_interrupt(child) &&
	       TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)) == child;
}

static bool child_shows_syscall_info(void)
{
	struct __ptrace_syscall_info info;
	pid_t self = getpid(), child = fork();

	if (child == 0)
		await_end(self);
	if (child < 0)
		return true;

	int failure = stop_child(child) && !ptrace_get_syscall_info(child, &info) ? errno : 0;
	kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	errno = failure;
	return !failure;
}

/*
 * A request that reaches the kernel fails with ESRCH, as we do not trace ourselves. If ptrace is
 * refused altogether, the attach says why, and a script without targets still runs.
 */
static struct error *check_ptrace(bool is_old)
{
	struct __ptrace_syscall_info info;

	if (!ptrace_interrupt(getpid()) && errno != ESRCH)
		return NULL;
	if (!ptrace_get_syscall_info(getpid(), &info) && errno == ESRCH &&
	    (!is_old || child_shows_syscall_info()))
		return NULL;
	return error_from_errno("udtrace needs Linux " OLDEST_LINUX " or later, and no "
				"sandbox that refuses PTRACE_GET_SYSCALL_INFO");
}

struct error *kernel_check(const struct log *log)
{
	struct utsname system;
	bool is_old = uname(&system) == 0 && strverscmp(system.release, OLDEST_LINUX) < 0;

	TRY(check_procfs());
	TRY(check_memory_access());
	TRY(check_ptrace(is_old));
	if (is_old)
		log_message(log,
			    "udtrace needs Linux " OLDEST_LINUX " or later; this is %s, which "
			    "has what is checked for but may lack more",
			    system.release);
	return NULL;
}
