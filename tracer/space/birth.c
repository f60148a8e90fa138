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

#include <linux/sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/space/space.h"
#include "tracer/task/displaced_call.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/vm.h"
#include "tracer/task/wait.h"
#include "tracer/task/world.h"

/* False if the call makes no child. */
static bool clone_flags_of(struct thread *thread, const struct syscall_request *request,
			   uint64_t *flags)
{
	*flags = 0;
	switch (request->number) {
	case SYS_clone:
		*flags = request->arguments[0];
		return true;
	case SYS_clone3:
		return thread->memory.read(thread, request->arguments[0], flags, sizeof *flags);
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

/* The same for the call that the thread is in. */
static bool read_clone_flags(struct thread *thread, uint64_t *flags)
{
	struct syscall_request request;

	if (!thread_registers(thread))
		return false;
	recovery_call_in_progress(thread, &request);
	return clone_flags_of(thread, &request, flags);
}

/*
 * A child made with CLONE_UNTRACED would die of the first trap that it met, so the flag is cleared.
 */
bool birth_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	struct syscall_request traced = *request;
	uint64_t flags;

	note_end_clone(thread); /* of one that has failed */
	if (!clone_flags_of(thread, request, &flags))
		return false;
	if (thread->process->is_guarded && process_is_target(thread->process) &&
	    (flags & (CLONE_SIGHAND | CLONE_THREAD)) == CLONE_SIGHAND) {
		process_release_because(
			thread->process,
			"it is about to share its signal actions with another "
			"process, so they could not be guarded; -x unguarded does without that");
		return true;
	}
	if (thread->process->is_guarded && request->number == SYS_clone3 &&
	    flags & CLONE_CLEAR_SIGHAND && !displaced_call_expect_clone(thread))
		return true;
	note_begin_clone(thread, flags);
	if (!(flags & CLONE_UNTRACED))
		return false;
	traced.arguments[0] = flags &= ~(uint64_t)CLONE_UNTRACED;
	if (request->number == SYS_clone)
		syscall_prepare(thread_edit_registers(thread), thread_position(thread).pc, &traced);
	else
		thread->memory.write(thread, request->arguments[0], &flags, sizeof flags);
	return false;
}

/*
 * Until the child has run exec, its parent's mask cannot be changed; so an attach waits for that.
 */
static bool holds_up_attach(const struct process *parent, uint64_t flags)
{
	return flags & CLONE_VFORK && parent->state == PROCESS_STOPPING &&
	       process_space(parent)->is_provisional;
}

static enum process_role role_of_child(const struct process *parent, uint64_t flags)
{
	if (holds_up_attach(parent, flags) || !tasks_follow_children(parent->tasks) ||
	    !process_is_target(parent))
		return ROLE_VM_SHARER;
	return parent->role == ROLE_GUEST ? ROLE_GUEST : ROLE_DESCENDANT;
}

static void adopt_process(struct process *parent, struct thread *thread, uint64_t flags)
{
	bool shares_memory = flags & CLONE_VM;
	struct spaces *spaces = process_space(parent)->spaces;
	struct process *child =
		process_create(parent->tasks, thread->tid, role_of_child(parent, flags));

	child->lineage = parent->lineage;
	child->is_guarded = parent->is_guarded;
	memcpy(child->actions, parent->actions, sizeof child->actions);
	child->filtering = parent->filtering;
	thread_join_process(thread, child);
	if (shares_memory)
		vm_join(parent->vm, child);
	else /* this fails only if the child has been killed already */
		error_free(space_fork(child, process_space(parent)));

	bool may_meet_traps = shares_memory && (spaces->patches_code || parent->vm->takes_traps) &&
			      parent->state != PROCESS_LEAVING && !holds_up_attach(parent, flags);
	if (parent->tasks->leaving || (child->role == ROLE_VM_SHARER && !may_meet_traps))
		process_leave_at_birth(child);
	else if (parent->state == PROCESS_STOPPING && process_space(parent)->is_provisional)
		process_begin_attach(child); /* see await_if_newborn() in attach.c */
	spaces->unfollowed_children += child->role == ROLE_VM_SHARER && process_is_traced(parent) &&
				       !holds_up_attach(parent, flags);
}

static struct thread *adopt(struct thread *parent, pid_t tid, uint64_t flags)
{
	struct thread *child = map_get(&parent->tasks->threads, tid);

	if (!child)
		child = thread_create(parent->tasks, tid);
	if (child->process)
		return child;
	status_on_birth(&child->status);
	child->signals.blocks_sigtrap = parent->signals.blocks_sigtrap;
	child->call.clears_actions = parent->call.clears_actions;
	parent->call.clears_actions = false;
	if (flags & CLONE_VFORK)
		note_begin_clone(parent, flags); /* vfork() itself has no hook */
	else
		note_end_clone(parent);
	if (flags & CLONE_THREAD)
		thread_join_process(child, parent->process);
	else
		adopt_process(parent->process, child, flags);
	settings_inherit(child, parent);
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
