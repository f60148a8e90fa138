/*
 * A trap must not go unheard. If its thread blocks SIGTRAP, or its process ignores it, the kernel
 * unblocks the signal and resets its action to the default, all before the tracer is told. What
 * they were cannot be asked afterwards, so we keep a copy of both, brought up to date wherever they
 * can change: at the system calls that engine/syscall_hook.c watches, and when a handler starts.
 *
 * The mask is repaired after each trap, which is cheap. Repairing the action takes an inferior
 * call, and any thread's next trap may undo it. So it is left wrong until somebody could tell: when
 * a SIGTRAP is delivered, when the program asks, at exec, and when we leave.
 *
 * Repairs take a living tracer. A guarded process needs none: see virtual_signals.h.
 */
#include "tracer/task/sigtrap.h"

#include <sys/syscall.h>

#include "base/notice.h"
#include "tracer/os/procfs.h"
#include "tracer/task/inferior.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/signals.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/virtual_signals.h"
#include "tracer/task/vm.h"
#include "tracer/task/world.h"

bool sigtrap_own_mask(const struct thread *thread, uint64_t *mask)
{
	if (thread->noted.note.has_own_mask)
		*mask = thread->noted.note.own_mask;
	else if (!thread_get_signal_mask(thread, mask))
		return false;
	if (thread->signals.blocks_sigtrap && thread->process->vm->takes_traps)
		*mask |= signal_bit(SIGTRAP);
	return true;
}

bool sigtrap_is_blocked(const struct thread *thread)
{
	return thread->signals.blocks_sigtrap && !thread->process->is_guarded;
}

void sigtrap_learn_mask(struct thread *thread)
{
	uint64_t mask;

	if (!thread_get_signal_mask(thread, &mask))
		return;
	if (thread->process->is_guarded)
		mask = virtual_take_over_mask(thread, mask);
	thread->signals.blocks_sigtrap = mask & signal_bit(SIGTRAP);
	tasks_announce((struct occurrence){
		.kind = OCCURRENCE_SIGNAL_MASK, .thread = thread, .signal_mask = mask });
}

void sigtrap_repair_mask(struct thread *thread)
{
	uint64_t mask;

	if (sigtrap_is_blocked(thread) && thread_get_signal_mask(thread, &mask))
		thread_set_signal_mask(thread, mask | signal_bit(SIGTRAP));
}

static bool kernel_has_default_action(const struct thread *thread)
{
	struct task_status status;

	return procfs_status(thread->tid, &status) &&
	       !((status.caught_signals | status.ignored_signals) & signal_bit(SIGTRAP));
}

static void warn_of_lost_action(const struct thread *thread)
{
	if (thread_is_stopped(thread) && !inferior_syscall_is_safe(thread))
		notice(thread->tasks->notices,
		       "pid %d catches or ignores SIGTRAP, and its seccomp filter keeps us from "
		       "putting that back if a probe resets it",
		       thread->process->pid);
}

void sigtrap_learn_action(struct thread *thread)
{
	struct signal_action *action = &thread->process->actions[SIGTRAP];

	*action = (struct signal_action){ 0 };
	if (!kernel_has_default_action(thread) && !inferior_get_action(thread, SIGTRAP, action))
		warn_of_lost_action(thread);
}

bool sigtrap_repair_action(struct thread *thread)
{
	struct signal_action action = virtual_kernel_action(thread->process, SIGTRAP);

	if (action.handler == HANDLER_DEFAULT || !kernel_has_default_action(thread))
		return false;
	if (inferior_set_action(thread, SIGTRAP, &action))
		return true;
	warn_of_lost_action(thread);
	return false;
}

static bool is_sigtrap_action_call(const struct syscall_request *request)
{
	return request->number == SYS_rt_sigaction && (int)request->arguments[0] == SIGTRAP;
}

/* A thread has room for one pending SIGTRAP, so this one would be lost behind a trap's. */
static bool sends_sigtrap_to_thread(const struct syscall_request *request)
{
	if (request->number == SYS_tgkill || request->number == SYS_rt_tgsigqueueinfo)
		return (int)request->arguments[2] == SIGTRAP;
	return request->number == SYS_tkill && (int)request->arguments[1] == SIGTRAP;
}

bool sigtrap_concerns_syscall(long number)
{
	return number == SYS_rt_sigaction || number == SYS_rt_sigprocmask ||
	       number == SYS_rt_sigreturn || number == SYS_tkill || number == SYS_tgkill ||
	       number == SYS_rt_tgsigqueueinfo;
}

static bool may_change_mask_bit(struct thread *thread, const struct syscall_request *request)
{
	int how = (int)request->arguments[0];
	uint64_t set;

	if (!thread->memory.read(thread, request->arguments[1], &set, sizeof set))
		return false;

	bool named = set & signal_bit(SIGTRAP);
	if (how == SIG_SETMASK)
		return named != thread->signals.blocks_sigtrap;
	return named && (how == SIG_BLOCK) != thread->signals.blocks_sigtrap;
}

/*
 * A call that sets the action must run exclusively, like one that reads it. Ignoring a signal
 * discards those that are pending, and another thread's could be from a trap that we have yet to
 * hear of.
 */
bool sigtrap_before_syscall(struct thread *thread, const struct syscall_request *request)
{
	if (thread->process->is_guarded && !sends_sigtrap_to_thread(request))
		return request->number == SYS_rt_sigreturn;
	switch (request->number) {
	case SYS_rt_sigprocmask:
		return may_change_mask_bit(thread, request);
	case SYS_rt_sigreturn:
		return true;
	case SYS_rt_sigaction:
		if (!is_sigtrap_action_call(request))
			return false;
		run_exclusively(thread);
		sigtrap_repair_action(thread);
		return true;
	case SYS_execve:
	case SYS_execveat:
		/* Only ignoring survives an exec, after which the process may no longer be ours. */
		if (thread->process->actions[SIGTRAP].handler == HANDLER_IGNORE) {
			stop_other_threads(thread);
			sigtrap_repair_action(thread);
		}
		return false;
	default:
		if (sends_sigtrap_to_thread(request))
			run_exclusively(thread);
		return sends_sigtrap_to_thread(request);
	}
}

void sigtrap_at_syscall_entry(struct thread *thread, const struct syscall_request *request)
{
	struct signal_action *action = &thread->call.new_sigtrap_action;

	if (!thread->process->vm->takes_traps)
		return;
	if (thread->process->is_guarded && request->number == SYS_rt_sigreturn)
		virtual_before_return(thread);
	if (is_sigtrap_action_call(request) || sends_sigtrap_to_thread(request))
		run_exclusively(thread);
	if (is_sigtrap_action_call(request) &&
	    !thread->memory.read(thread, request->arguments[1], action, sizeof *action))
		*action = thread->process->actions[SIGTRAP];
}

void sigtrap_at_syscall_exit(struct thread *thread, const struct syscall_request *request,
			     int64_t result)
{
	if (!thread->process->vm->takes_traps)
		return;
	if (thread->process->is_guarded && request->number == SYS_rt_sigreturn)
		virtual_after_return(thread);
	if (request->number == SYS_rt_sigprocmask || request->number == SYS_rt_sigreturn)
		sigtrap_learn_mask(thread);
	else if (is_sigtrap_action_call(request) && result == 0)
		thread->process->actions[SIGTRAP] = thread->call.new_sigtrap_action;
}

bool sigtrap_before_delivery(struct thread *thread, const siginfo_t *info)
{
	uint64_t handler = thread->process->actions[SIGTRAP].handler;

	/* The program's own trap, blocked or ignored, kills it just as it would untraced. */
	if (handler == HANDLER_DEFAULT || (thread->signals.blocks_sigtrap && signal_is_fault(info)))
		return true;
	if (handler == HANDLER_IGNORE)
		return signal_is_fault(info);

	run_exclusively(thread);
	thread->resume.signal = SIGTRAP; /* so that an inferior call puts it back in the queue */
	if (!sigtrap_repair_action(thread) && thread->resume.signal)
		return true;
	/* Only the mask of a call such as ppoll() let it in, so that call has to be made again. */
	if (thread->signals.blocks_sigtrap && thread_is_at_interrupt_stop(thread))
		restart_interrupted_call(thread);
	thread->resume.wants_interrupt_stop =
		false; /* the next wait event is then this signal again */
	return false;
}

void sigtrap_on_handler(struct thread *thread, int signal)
{
	struct signal_action *action = &thread->process->actions[SIGTRAP];

	sigtrap_learn_mask(thread);
	if (signal == SIGTRAP && (action->flags & SA_RESETHAND))
		action->handler = HANDLER_DEFAULT;
}

void sigtrap_after_exec(struct thread *thread)
{
	struct signal_action *action = &thread->process->actions[SIGTRAP];
	bool ignored = action->handler == HANDLER_IGNORE;

	*action = (struct signal_action){ .handler = ignored ? HANDLER_IGNORE : HANDLER_DEFAULT };
	sigtrap_repair_action(thread);
}
