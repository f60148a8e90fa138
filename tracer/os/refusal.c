/* The kernel answers every refused attach with EPERM. The real reason has to be worked out. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "tracer/os/procfs.h"
#include "tracer/os/refusal.h"

enum { YAMA_DESCENDANTS = 1, YAMA_ADMINISTRATOR, YAMA_NOBODY };

static int yama_scope(void)
{
	AUTO_BUFFER struct buffer text = { 0 };

	error_free(buffer_read_file(&text, "/proc/sys/kernel/yama/ptrace_scope", 16));
	return (int)strtol(buffer_text(&text), NULL, 10);
}

struct error *refusal_check_word_size(pid_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/exe", tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char identity[EI_NIDENT];

	if (fd >= 0 && read(fd, identity, sizeof identity) == sizeof identity &&
	    identity[EI_CLASS] == ELFCLASS32)
		return error_create("it is a 32-bit program, and only 64-bit ones can be traced");
	return NULL;
}

static struct error *explain_other_tracer(pid_t tracer_pid)
{
	AUTO_BUFFER struct buffer name = { 0 };

	procfs_read(tracer_pid, "comm", &name);
	buffer_truncate(&name, strcspn(buffer_text(&name), "\n"));
	return error_create("it is already traced by PID %d (%s); end that first, since a process "
			    "can have only one tracer",
			    tracer_pid, buffer_text(&name));
}

static struct error *explain_other_user(const struct task_status *target)
{
	const struct passwd *owner = getpwuid(target->uid);
	AUTO_FREE char *name = owner ? xstrdup(owner->pw_name) : xasprintf("uid %u", target->uid);

	return error_create("it belongs to another user (%s); run the tracer as that user", name);
}

static bool has_our_identity(const struct task_status *target, const struct task_status *self)
{
	return target->euid == self->uid && target->saved_uid == self->uid &&
	       target->gid == self->gid && target->egid == self->gid &&
	       target->saved_gid == self->gid && !(target->capabilities & ~self->capabilities);
}

/* The files of a process that may not be dumped belong to root. */
static bool is_dumpable(pid_t pid, const struct task_status *target)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/mem", pid);
	struct stat file;

	return stat(path, &file) < 0 || file.st_uid == target->euid;
}

static struct error *explain_to_unprivileged(pid_t pid, const struct task_status *target,
					     const struct task_status *self)
{
	if (target->uid != self->uid)
		return explain_other_user(target);
	if (!has_our_identity(target, self))
		return error_create(
			"it has another group, a set-id identity or capabilities that you "
			"lack; only root can trace it");
	if (!is_dumpable(pid, target))
		return error_create(
			"it has closed its memory to debuggers (it is not dumpable); only "
			"root can trace it");
	if (yama_scope() == YAMA_DESCENDANTS && target->ppid != getpid())
		return error_create(
			"Yama lets you trace only what the tracer starts "
			"(kernel.yama.ptrace_scope is 1); start the program with -c, or run: "
			"sudo sysctl kernel.yama.ptrace_scope=0");
	if (yama_scope() == YAMA_ADMINISTRATOR)
		return error_create(
			"Yama lets only root trace (kernel.yama.ptrace_scope is 2); run: "
			"sudo sysctl kernel.yama.ptrace_scope=0");
	return NULL;
}

struct error *refusal_explain(pid_t pid, int errno_value)
{
	struct task_status target, self;

	if (errno_value == ESRCH || !procfs_status(pid, &target) || !procfs_status(getpid(), &self))
		return error_create("no such process; ps lists the ones that exist");
	if (target.tracer_pid)
		return explain_other_tracer(target.tracer_pid);
	if (yama_scope() == YAMA_NOBODY)
		return error_create(
			"Yama forbids all tracing (kernel.yama.ptrace_scope is 3); only a "
			"reboot with a lower setting changes that");
	if (!(self.capabilities >> CAP_SYS_PTRACE & 1))
		TRY(explain_to_unprivileged(pid, &target, &self));
	if (self.seccomp_mode)
		return error_create(
			"a seccomp filter forbids ptrace here, as a container's policy "
			"can; start the container with --cap-add=SYS_PTRACE or a profile "
			"that allows ptrace");
	return error_create(
		"%s; it may be a kernel thread, or a security policy (AppArmor, SELinux, "
		"a container's) may forbid it: see the kernel's log",
		strerror(errno_value));
}
