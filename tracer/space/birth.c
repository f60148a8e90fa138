/*
 * The kernel puts every child under our trace, stopped before its first instruction. What becomes
 * of it depends on the memory that it has:
 *
 *	a thread			joins its process
 *	a process with a copy (fork)	is followed, or is restored and let go
 *	one that shares (vfork)		is followed, or is a VM sharer until it runs exec
 *
 * The child's first stop can be reported before its parent's. It then waits, with no process,
 * because only the parent's system call tells which of these it is.
 */
#include "tracer/space/birth.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/space/space.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"
#include "tracer/task/wait.h"

/* False if the call that the thread is in makes no child. */
static bool read_clone_flags(struct thread *thread, uint64_t *flags)
{
	struct syscall_request request;

	if (!thread_registers(thread))
		return false;
	recovery_call_in_progress(thread, &request);
	*flags = 0;
	switch (request.number) {
	case SYS_clone:
		*flags = request.arguments[0];
		return true;
	case SYS_clone3:
		return thread->memory.read(thread, request.arguments[0], flags, sizeof *flags);
#ifdef SYS_vfork
	case SYS_vfork:
		*flags = CLONE_VM | CLONE_VFORK;
		return true;
	case SYS_fork:
		return true;
#endif
	default:
		return false;
	}
}

/*
 * A child made with CLONE_UNTRACED would die of the first trap that it met, so the flag is cleared.
 */
void birth_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	struct syscall_request traced = *request;
	uint64_t flags;

	if (request->number == SYS_clone && (request->arguments[0] & CLONE_UNTRACED)) {
		traced.arguments[0] &= ~(uint64_t)CLONE_UNTRACED;
		syscall_prepare(thread_edit_registers(thread), thread_position(thread).pc, &traced);
	} else if (request->number == SYS_clone3 &&
		   thread->memory.read(thread, request->arguments[0], &flags, sizeof flags) &&
		   (flags & CLONE_UNTRACED)) {
		flags &= ~(uint64_t)CLONE_UNTRACED;
		thread->memory.write(thread, request->arguments[0], &flags, sizeof flags);
	}
}

static enum process_role role_of_child(const struct process *parent)
{
	if (!tasks_follow_children(parent->tasks) || !process_is_target(parent))
		return ROLE_VM_SHARER;
	return parent->role == ROLE_GUEST ? ROLE_GUEST : ROLE_DESCENDANT;
}

static void adopt_process(struct process *parent, struct thread *thread, bool shares_memory)
{
	struct spaces *spaces = process_space(parent)->spaces;
	struct process *child = process_create(parent->tasks, thread->tid, role_of_child(parent));

	child->lineage = parent->lineage;
	child->sigtrap_action = parent->sigtrap_action;
	child->filtering = parent->filtering;
	thread_join_process(thread, child);
	if (shares_memory)
		vm_join(parent->vm, child);
	else /* this fails only if the child has been killed already */
		error_free(space_fork(child, process_space(parent)));

	bool may_meet_traps = shares_memory && (spaces->patches_code || parent->vm->takes_traps) &&
			      parent->state != PROCESS_LEAVING;
	if (parent->tasks->leaving || (child->role == ROLE_VM_SHARER && !may_meet_traps))
		process_leave_at_birth(child);
	else if (parent->state == PROCESS_STOPPING && process_space(parent)->is_provisional)
		process_begin_attach(child); /* see await_if_newborn() in attach.c */
	spaces->unfollowed_children += child->role == ROLE_VM_SHARER && process_is_traced(parent);
}

static struct thread *adopt(struct thread *parent, pid_t tid, uint64_t flags)
{
	struct thread *child = map_get(&parent->tasks->threads, tid);

	if (!child)
		child = thread_create(parent->tasks, tid);
	if (child->process)
		return child;
	status_on_birth(&child->status);
	if (flags & CLONE_THREAD)
		thread_join_process(child, parent->process);
	else
		adopt_process(parent->process, child, flags & CLONE_VM);
	tasks_announce((struct occurrence){
		.kind = OCCURRENCE_ADOPTION, .thread = parent, .child = child });
	if (thread_is_queued(child))
		wait_enqueue(child);
	return child;
}

/* For a parent that runs 32-bit code or has closed its memory, and so has no traps to hand on. */
static uint64_t infer_clone_flags(const struct thread *parent, pid_t tid)
{
	struct task_status status;

	if (procfs_status(tid, &status) && status.tgid != tid)
		return CLONE_VM | CLONE_THREAD;
	return parent->status.stop.kind == STOP_VFORK ? CLONE_VM | CLONE_VFORK : 0;
}

struct thread *birth_adopt(struct thread *parent)
{
	pid_t tid = (pid_t)ptrace_event_message(parent->tid);
	uint64_t flags;

	if (!read_clone_flags(parent, &flags))
		flags = infer_clone_flags(parent, tid);
	return thread_is_still_at_its_stop(parent) ? adopt(parent, tid, flags) : NULL;
}

static void adopt_early(struct thread *parent)
{
	enum stop_kind kind = parent->status.stop.kind;

	if (thread_is_queued(parent) && (kind == STOP_CLONE || kind == STOP_VFORK))
		birth_adopt(parent);
}

void birth_adopt_all_early(struct thread *thread)
{
	const struct space *space = thread_space(thread);

	stop_other_threads(thread);
	for (size_t i = 0; i < space->vm.processes.count; i++)
		for (size_t k = 0; k < space->vm.processes.items[i]->threads.count; k++)
			adopt_early(space->vm.processes.items[i]->threads.items[k]);
}

/* A thread killed inside fork never reports its child, which lives on with our traps in it. */
void birth_adopt_unreported(struct thread *parent)
{
	struct task_status status;
	uint64_t flags;

	if (!read_clone_flags(parent, &flags) || (flags & CLONE_THREAD))
		return;

	pid_t pid = procfs_translate_id(parent->tid, (pid_t)call_result(&parent->registers));
	if (pid > 0 && procfs_status(pid, &status) && status.tracer_pid == getpid())
		adopt(parent, pid, flags);
}
