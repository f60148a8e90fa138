/*
 * The kernel does not honour set-user-ID, set-group-ID or file capabilities in a traced exec,
 * unless the tracer is privileged itself. The program would run, and fail in some puzzling way.
 */
#include "tracer/task/privilege.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/notice.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"

static bool tracer_is_privileged(void)
{
	struct task_status status;

	return procfs_status(getpid(), &status) && (status.capabilities >> CAP_SYS_PTRACE & 1);
}

/* If nothing stands in the way. */
static bool grants_privilege(pid_t tid, const char *path)
{
	const mode_t set_group_id = S_ISGID | S_IXGRP;
	struct task_status status;
	struct statvfs file_system;
	struct stat file;

	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || access(path, X_OK) < 0 ||
	    statvfs(path, &file_system) < 0 || (file_system.f_flag & ST_NOSUID) ||
	    !procfs_status(tid, &status))
		return false;
	return ((file.st_mode & S_ISUID) && file.st_uid != status.uid) ||
	       ((file.st_mode & set_group_id) == set_group_id && file.st_gid != status.gid) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

static bool loses_privilege(pid_t tid, const char *path)
{
	struct task_status status;

	return grants_privilege(tid, path) && procfs_status(tid, &status) &&
	       !status.no_new_privileges && !tracer_is_privileged();
}

bool privilege_was_lost(pid_t pid)
{
	AUTO_FREE char *path = procfs_path(pid, "exe");

	return loses_privilege(pid, path);
}

/* How we can reach a file that the thread names relative to a folder of its own. */
static char *path_from_outside(pid_t tid, int folder_fd, const char *path)
{
	if (path[0] == '/')
		return procfs_path(tid, "root%s", path);
	if (folder_fd == AT_FDCWD)
		return procfs_path(tid, "cwd/%s", path);
	return procfs_path(tid, "fd/%d%s%s", folder_fd, *path ? "/" : "", path);
}

void privilege_at_syscall_entry(struct thread *thread, const struct syscall_request *request)
{
	bool has_folder = request->number == SYS_execveat;
	char path[PATH_MAX];

	if ((request->number != SYS_execve && !has_folder) ||
	    !memory_copy_in_string(thread->tid, request->arguments[has_folder], path, sizeof path))
		return;

	int folder_fd = has_folder ? (int)request->arguments[0] : AT_FDCWD;
	AUTO_FREE char *reachable = path_from_outside(thread->tid, folder_fd, path);
	const struct filtering *filtering = &thread->process->filtering;
	if (!(filtering->bars_privilege ? grants_privilege : loses_privilege)(thread->tid,
									      reachable))
		return;
	if (filtering->is_on || filtering->bars_privilege) {
		notice(thread->tasks->notices,
		       "pid %d runs %s without its privilege, because of -x seccomp",
		       thread->process->pid, path);
		return;
	}
	if (process_is_target(thread->process))
		notice(thread->tasks->notices,
		       "pid %d is no longer traced: it runs %s, which would lose its privilege",
		       thread->process->pid, path);
	if (thread->process != thread->process->vm->processes.items[0])
		thread->process->role = ROLE_VM_SHARER; /* a vfork child, whose parent stays */
	process_release(thread->process);
	status_on_hold(&thread->status); /* here, for the next interrupt stop would be too late */
}

/* We could no longer take the traps out of such a process's children, which would die of them. */
bool privilege_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	if (request->number != SYS_prctl || (int)request->arguments[0] != PR_SET_DUMPABLE ||
	    request->arguments[1] != 0 || tracer_is_privileged() ||
	    thread->process->role == ROLE_VM_SHARER)
		return false;
	process_refuse_traps(thread->process, "it has closed its memory to debuggers");
	return true;
}
