#include "tracer/task/virtual_signals.h"

#include <sys/syscall.h>

#include "tracer/os/procfs.h"
#include "tracer/task/inferior.h"
#include "tracer/task/notes.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/signals.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/wait.h"

enum { SYSCALL_EPOLL_PWAIT2 = 441 }; /* on every CPU; older headers lack it */

/* --- Actions --- */

bool virtual_action_is_wrapped(int signal, const struct signal_action *action)
{
	bool needs_handler = signal_may_be_ours(signal) || signal == WAKE_SIGNAL;

	return action->handler > HANDLER_IGNORE || signal == SIGTRAP ||
	       (needs_handler && action->handler == HANDLER_DEFAULT);
}

/*
 * A trap can come on a stack that is too small for a signal frame. A load's fault comes on the
 * agent's stack, from where the kernel cannot see that the alternate one is in use.
 */
static struct signal_action wrapper_of(const struct vm *vm, int signal, struct signal_action action)
{
	if (action.handler <= HANDLER_IGNORE)
		action = (struct signal_action){ .flags = SA_RESTART | ACTION_HAS_RESTORER |
							  (signal == SIGTRAP ? SA_ONSTACK : 0),
						 .restorer = vm->rescue.header.restorer,
						 .mask = OWN_ACTIONS_MASK };
	if (signal_may_be_ours(signal))
		action.flags &= ~(uint64_t)(unsigned)SA_RESETHAND;
	action.flags |= SA_SIGINFO;
	action.handler = vm->rescue.header.handler;
	return action;
}

bool virtual_has_wrapper(const struct process *process, int signal)
{
	return process_setting(process, CHANGE_ACTIONS) & signal_bit(signal);
}

struct signal_action virtual_kernel_action(const struct process *process, int signal)
{
	return virtual_has_wrapper(process, signal)
		       ? wrapper_of(process->vm, signal, process->actions[signal])
		       : process->actions[signal];
}

/* The tables have the actions of one process. A vfork child has its parent's until it runs exec. */
static void tell_rescue(const struct process *process, int signal,
			const struct signal_action *action)
{
	if (process == process->vm->processes.items[0])
		rescue_write(process->vm,
			     offsetof(struct rescue_tables, actions) + signal * sizeof *action,
			     action, sizeof *action);
}

/* The rescue reads an action of the tables only while the kernel has the wrapper. */
static bool install_action(struct thread *caller, int signal, struct signal_action own, bool wraps)
{
	struct process *process = caller->process;
	struct signal_action next = wraps ? wrapper_of(process->vm, signal, own) : own;

	if (wraps)
		tell_rescue(process, signal, &own);
	if (!inferior_set_action(caller, signal, &next))
		return false;
	if (!wraps)
		tell_rescue(process, signal, &own);
	process->actions[signal] = own;

	uint64_t others = process_setting(process, CHANGE_ACTIONS) & ~signal_bit(signal);
	process_record_setting(process, CHANGE_ACTIONS, others | (wraps ? signal_bit(signal) : 0));
	return true;
}

bool virtual_set_action(struct thread *caller, int signal, const struct signal_action *action)
{
	return install_action(caller, signal, *action, virtual_action_is_wrapped(signal, action));
}

/* A thread that is no longer stopped has been killed. */
static void unwrap_action(struct thread *caller, int signal)
{
	const struct process *process = caller->process;

	if (virtual_has_wrapper(process, signal) &&
	    !install_action(caller, signal, process->actions[signal], false) &&
	    thread_is_stopped(caller))
		notice(caller->tasks->notices,
		       "pid %d keeps a signal handler of ours, which passes its signals on, and "
		       "that handler's memory: sigaction() cannot be called in it",
		       process->pid);
}

/* A process that shares its actions with another of the VM finds them wrapped already. */
static bool read_own_action(struct thread *caller, int signal, struct signal_action *out)
{
	const struct vm *vm = caller->process->vm;

	if (!inferior_get_action(caller, signal, out))
		return false;
	if (out->handler == vm->rescue.header.handler)
		*out = vm->processes.items[0]->actions[signal];
	return true;
}

static bool wrap_all_but_sigtrap(struct thread *caller)
{
	struct task_status status;
	struct signal_action action;

	if (!procfs_status(caller->tid, &status))
		return false;
	for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
		bool may_be_wrapped =
			status.caught_signals & signal_bit(signal) ||
			virtual_action_is_wrapped(signal, &(struct signal_action){ 0 });

		if (signal != SIGTRAP && may_be_wrapped &&
		    !(read_own_action(caller, signal, &action) &&
		      virtual_set_action(caller, signal, &action)))
			return false;
	}
	return true;
}

bool virtual_signals_follow_rescue(struct thread *caller, uint64_t former_handler)
{
	struct process *process = caller->process;

	for (int signal = 1; signal <= LAST_SIGNAL; signal++)
		if (virtual_has_wrapper(process, signal) &&
		    !install_action(caller, signal, process->actions[signal], true))
			return false;
	VECTOR_EACH(thread, &process->threads)
		if (!thread_is_running(*thread) && thread_position(*thread).pc == former_handler)
			thread_set_pc(*thread, process->vm->rescue.header.handler);
	return true;
}

/* --- Masks --- */

uint64_t virtual_take_over_mask(struct thread *thread, uint64_t kernel_mask)
{
	bool is_blocked = kernel_mask & signal_bit(SIGTRAP);

	thread->signals.blocks_sigtrap |= is_blocked;
	if (thread->signals.blocks_sigtrap != thread->noted.note.blocks_sigtrap)
		note_write(thread);
	if (is_blocked)
		thread_set_signal_mask(thread, kernel_mask & ~signal_bit(SIGTRAP));
	return kernel_mask | (thread->signals.blocks_sigtrap ? signal_bit(SIGTRAP) : 0);
}

/* The bit of SIGKILL alone, without that of SIGSTOP, is one that no program leaves in a mask. */
static uint64_t with_mark(uint64_t mask)
{
	return (mask & ~(signal_bit(SIGTRAP) | signal_bit(SIGSTOP))) | signal_bit(SIGKILL);
}

static void unmark_frame(struct thread *thread, uint64_t address)
{
	uint64_t mask;

	if (address && thread->memory.read(thread, address, &mask, sizeof mask) &&
	    mask == with_mark(mask)) {
		mask |= signal_bit(SIGTRAP);
		thread->memory.write(thread, address, &mask, sizeof mask);
	}
}

/*
 * Blocks SIGTRAP again if the program had. That is safe even under a checkpoint, since the code
 * that enters the rescue unblocks it.
 */
static void restore_mask(struct thread *thread)
{
	const struct open_frame *open = &thread->noted.note.frame;
	uint64_t mask;

	unmark_frame(thread,
		     thread->call.returns_blocking_sigtrap ? thread->call.frame_mask_address : 0);
	if (open->blocked_sigtrap &&
	    thread->memory.read(thread, open->mask_address, &mask, sizeof mask) &&
	    mask == open->mask)
		unmark_frame(thread, open->mask_address);
	if (thread->noted.note.blocks_sigtrap && thread_get_signal_mask(thread, &mask))
		thread_set_signal_mask(thread, mask | signal_bit(SIGTRAP));
}

void virtual_give_back_mask(struct thread *thread)
{
	restore_mask(thread);
	thread_clear_checkpoint(thread);
	note_remove(thread);
}

/* --- Beginning and ending --- */

/*
 * The first call is one that a thread makes even if the tracer dies, and from which it goes on into
 * the rescue. The way there unblocks SIGTRAP.
 */
bool virtual_signals_begin(struct thread *caller)
{
	struct process *process = caller->process;
	struct signal_action action;
	uint64_t mask;

	if (!read_own_action(caller, SIGTRAP, &action) || !sigtrap_own_mask(caller, &mask))
		return false;
	process->is_guarded = true;
	thread_prepare_checkpoint(caller, mask);
	if (!virtual_set_action(caller, SIGTRAP, &action))
		return false;
	process_set_checkpoints(process);
	thread_clear_checkpoint(caller);
	VECTOR_EACH(thread, &process->threads)
		sigtrap_learn_mask(*thread);
	return wrap_all_but_sigtrap(caller);
}

/* SIGTRAP is last, since checkpoints need it. That call goes back by a return path. */
void virtual_signals_end(struct process *process, struct thread *caller)
{
	if (!process->is_guarded && !process_setting(process, CHANGE_ACTIONS))
		return;
	for (int signal = 1; caller && signal <= LAST_SIGNAL; signal++)
		if (signal != SIGTRAP)
			unwrap_action(caller, signal);
	VECTOR_EACH(thread, &process->threads)
		if (*thread != caller && thread_is_stopped(*thread))
			settings_replay(*thread, CHANGE_MASK);
	if (!caller)
		return;
	restore_mask(caller);
	process->is_guarded = false;
	unwrap_action(caller, SIGTRAP);
	settings_replay(caller, CHANGE_MASK);
}

void virtual_signals_after_exec(struct thread *thread)
{
	struct process *process = thread->process;

	thread->noted.note.frame = (struct open_frame){ 0 };
	settings_replay(thread, CHANGE_MASK);
	process->is_guarded = false;
	process_record_setting(process, CHANGE_ACTIONS, 0);
}

/* A fork has copied the tables together with the actions, while our own list may be newer. */
void virtual_signals_inherit(struct thread *thread)
{
	struct process *process = thread->process;
	const struct vm *vm = process->vm;
	struct task_status status;

	if (!procfs_status(thread->tid, &status))
		return;
	if (vm->processes.count == 1)
		vm_read(vm, vm->rescue.header.tables + offsetof(struct rescue_tables, actions),
			process->actions, sizeof process->actions);
	process_record_setting(process, CHANGE_ACTIONS, status.caught_signals);
	if (status.caught_signals)
		return;

	/* CLONE_CLEAR_SIGHAND has reset each action that had a handler. */
	bool is_ignored = process->actions[SIGTRAP].handler == HANDLER_IGNORE;
	virtual_set_action(thread, SIGTRAP,
			   &(struct signal_action){ .handler = is_ignored ? HANDLER_IGNORE
									  : HANDLER_DEFAULT });
	wrap_all_but_sigtrap(thread);
}

/* --- Deliveries --- */

/*
 * The kernel is to have the default, and kill the process. An inferior call puts the signal back
 * into the queue, and it then comes again.
 */
static void make_fatal(struct thread *thread, int signal)
{
	thread->resume.signal = signal;
	install_action(thread, signal, (struct signal_action){ 0 }, false);
}

/* The kernel has picked this thread for a signal to the process, not knowing that it blocks it. */
static bool pass_to_another_thread(struct thread *thread, const siginfo_t *info)
{
	struct thread *other = NULL;

	VECTOR_EACH(each, &thread->process->threads)
		if (!other && !(*each)->signals.blocks_sigtrap && !thread_is_exiting(*each) &&
		    !thread_is_blocked(*each) && (*each)->status.life == LIFE_LIVE)
			other = *each;
	if (!other || info->si_code != SI_USER || thread->process->state != PROCESS_RUNNING)
		return false;
	thread_interrupt(other);
	return wait_for_stop(other) && routing_pass_on(thread, other, info);
}

/* Only the kernel can keep a signal pending in a way that every call agrees with. */
static void leave_pending(struct thread *thread)
{
	if (inferior_put_back_signal(thread, SIGTRAP)) {
		uint64_t mask;

		if (sigtrap_own_mask(thread, &mask))
			thread_set_signal_mask(thread, mask);
	}
	VECTOR_EACH(sharer, &thread->process->vm->processes)
		process_refuse_traps(*sharer,
				     "a SIGTRAP is pending that it blocks, so it would not survive "
				     "a kill of the tracer; -x unguarded takes the risk");
}

/* Such a call's mask takes the place of the thread's, for as long as it sleeps. */
static bool is_in_call_with_mask(struct thread *thread)
{
	struct syscall_request call;
	uint64_t set = 0;

	if (!thread_registers(thread) || syscall_interruption(&thread->registers, &thread->code,
							      &call) == SYSCALL_NOT_INTERRUPTED)
		return false;
	switch (call.number) {
	case SYS_ppoll:
		return call.arguments[3];
	case SYS_epoll_pwait:
	case SYSCALL_EPOLL_PWAIT2:
		return call.arguments[4];
	case SYS_pselect6:
	case SYS_io_pgetevents:
		return thread->memory.read(thread, call.arguments[5], &set, sizeof set) && set;
	default:
		return call.number == SYS_rt_sigsuspend;
	}
}

bool virtual_before_delivery(struct thread *thread, const siginfo_t *info)
{
	struct delivery *delivery = &thread->signals.delivery;
	int signal = info->si_signo;
	const struct signal_action *action = &thread->process->actions[signal];

	delivery->action = *action;
	delivery->has_mask_of_call = thread->signals.blocks_sigtrap && is_in_call_with_mask(thread);
	if (!virtual_has_wrapper(thread->process, signal))
		return true;

	bool is_blocked =
		signal == SIGTRAP && thread->signals.blocks_sigtrap && !delivery->has_mask_of_call;
	if (action->handler > HANDLER_IGNORE && !is_blocked) {
		if (action->flags & SA_RESETHAND)
			/* Until our copy of the action is reset too. */
			wait_begin_exclusive(thread);
		return true;
	}
	if (signal_is_fault(info) || (action->handler == HANDLER_DEFAULT && !is_blocked))
		make_fatal(thread, signal);
	else if (is_blocked && !pass_to_another_thread(thread, info))
		leave_pending(thread);
	return false;
}

/*
 * The mask in a signal frame is what rt_sigreturn() will set, also if the tracer is dead by then.
 * So it can have SIGTRAP only as long as a trap stands before that call. Otherwise it has a mark in
 * its place, which the kernel ignores.
 */
static void mark_frame(struct thread *thread, uint64_t address, bool was_blocked)
{
	struct open_frame *open = &thread->noted.note.frame;
	uint64_t mask;

	if (!thread->memory.read(thread, address, &mask, sizeof mask))
		return;
	if (address >= open->mask_address) {
		*open = (struct open_frame){ address, was_blocked ? with_mark(mask) : mask,
					     was_blocked };
		note_write(thread);
	}
	mask = frame_convention.returns_to_vdso ? with_mark(mask) : mask | signal_bit(SIGTRAP);
	if (was_blocked)
		thread->memory.write(thread, address, &mask, sizeof mask);
}

void virtual_on_handler(struct thread *thread, const struct delivery *delivery)
{
	struct signal_action action = delivery->action;
	bool was_blocked = thread->signals.blocks_sigtrap;
	uint64_t mask;

	if (!thread_registers(thread) || !thread_get_signal_mask(thread, &mask))
		return;
	if (was_blocked || mask & signal_bit(SIGTRAP))
		mark_frame(thread,
			   call_return_sp(&thread->registers) + frame_convention.saved_mask_offset,
			   was_blocked);
	thread->signals.blocks_sigtrap &= !delivery->has_mask_of_call;
	sigtrap_learn_mask(thread);
	if (thread_position(thread).pc != thread->process->vm->rescue.header.handler)
		return;
	thread_set_pc(thread, action.handler);
	if (action.flags & SA_RESETHAND) {
		thread_flush_registers(thread);
		action.handler = HANDLER_DEFAULT;
		virtual_set_action(thread, delivery->signal, &action);
	}
}

void virtual_before_return(struct thread *thread)
{
	uint64_t address = thread_position(thread).sp + frame_convention.saved_mask_offset, mask;

	if (!thread->memory.read(thread, address, &mask, sizeof mask))
		return;
	thread->call.frame_mask_address = address;
	thread->call.returns_blocking_sigtrap =
		mask & signal_bit(SIGTRAP) || mask == with_mark(mask);

	/*
	 * The new mask is noted already now: none of the program's code runs before the return, and
	 * the rescue could not tell whether rt_sigreturn has been done.
	 */
	thread->signals.blocks_sigtrap = thread->call.returns_blocking_sigtrap;
	if (thread->signals.blocks_sigtrap != thread->noted.note.blocks_sigtrap)
		note_write(thread);
	if (mask & signal_bit(SIGTRAP)) {
		mask = with_mark(mask);
		thread->memory.write(thread, address, &mask, sizeof mask);
	}
}

void virtual_after_return(struct thread *thread)
{
	struct open_frame *open = &thread->noted.note.frame;

	if (open->mask_address && thread->call.frame_mask_address >= open->mask_address) {
		*open = (struct open_frame){ 0 };
		note_write(thread);
	}
}
