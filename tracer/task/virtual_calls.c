/*
 * A call has several effects, and the tracer may die between any two. So all of them go into the
 * thread's note first, and a checkpoint after the instruction is what makes the call count.
 */
#include "tracer/task/virtual_calls.h"

#include <errno.h>
#include <sys/syscall.h>

#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/task/inferior.h"
#include "tracer/task/notes.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/virtual_signals.h"
#include "tracer/task/wait.h"

enum { ACTION_EXPOSES_TAG_BITS = 0x800 };

/* The kernel drops any others. */
#define KNOWN_FLAGS                                                                                \
	((unsigned)(SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART |           \
		    SA_NODEFER | SA_RESETHAND | ACTION_EXPOSES_TAG_BITS | ACTION_HAS_RESTORER))

/* Both calls take a number, what to set, where to put what there was, and the size of a mask. */
enum { NUMBER, NEXT, FORMER, MASK_SIZE };

struct outcome {
	struct call_effects effects;
	uint64_t mask;
};

static uint64_t blockable(uint64_t mask)
{
	return mask & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

/* These two are false for a call that the kernel can have, as is any that is to fail at once. */
static bool plan_mask(struct thread *thread, const uint64_t *arguments, struct outcome *outcome)
{
	uint64_t set = 0, former = outcome->mask;
	int how = arguments[NEXT] ? (int)arguments[NUMBER] : SIG_BLOCK;

	if (arguments[NEXT] && !thread->memory.read(thread, arguments[NEXT], &set, sizeof set))
		return false;
	if (how == SIG_BLOCK)
		outcome->mask = blockable(former | set);
	else if (how == SIG_UNBLOCK)
		outcome->mask = former & ~set;
	else if (how == SIG_SETMASK)
		outcome->mask = blockable(set);
	else
		return false;
	outcome->effects =
		(struct call_effects){ arguments[FORMER], sizeof former, .out.handler = former };
	return (former | outcome->mask) & signal_bit(SIGTRAP);
}

static bool plan_action(struct thread *thread, const uint64_t *arguments, struct outcome *outcome)
{
	struct call_effects *effects = &outcome->effects;
	struct signal_action *next = &effects->action;
	int signal = (int)arguments[NUMBER];

	if (signal < 1 || signal > LAST_SIGNAL || !blockable(signal_bit(signal)) ||
	    (arguments[NEXT] && !thread->memory.read(thread, arguments[NEXT], next, sizeof *next)))
		return false;
	next->flags &= KNOWN_FLAGS;
	next->mask = blockable(next->mask);
	effects->signal = arguments[NEXT] ? signal : 0;
	effects->out_address = arguments[FORMER];
	effects->out_size = sizeof effects->out;
	effects->out = thread->process->actions[signal];
	if (virtual_has_wrapper(thread->process, signal))
		return true;
	return effects->signal && virtual_action_is_wrapped(signal, next) &&
	       (!arguments[FORMER] || inferior_get_action(thread, signal, &effects->out));
}

static bool plan(struct thread *thread, const struct syscall_request *request,
		 struct outcome *outcome)
{
	bool sets_mask = request->number == SYS_rt_sigprocmask;

	*outcome = (struct outcome){ 0 };
	return thread->process->is_guarded && (sets_mask || request->number == SYS_rt_sigaction) &&
	       request->arguments[MASK_SIZE] == sizeof outcome->mask &&
	       sigtrap_own_mask(thread, &outcome->mask) &&
	       (sets_mask ? plan_mask : plan_action)(thread, request->arguments, outcome);
}

/*
 * The kernel may have picked this thread for a signal to the process. The true call would wake
 * another for it, which setting the mask by ptrace does not.
 */
bool virtual_call_has_to_wait(struct thread *thread, const struct syscall_request *request)
{
	struct outcome outcome;
	struct task_status status;

	return request->number == SYS_rt_sigprocmask && thread->process->threads.count > 1 &&
	       plan(thread, request, &outcome) && ptrace_has_queued_signals(thread->tid) &&
	       procfs_status(thread->tid, &status) &&
	       status.shared_pending_signals & ~status.blocked_signals & outcome.mask;
}

static bool can_write(struct thread *thread, uint64_t address, size_t size)
{
	struct signal_action now;

	return thread->memory.read(thread, address, &now, size) &&
	       thread->memory.write(thread, address, &now, size);
}

static void set_mask(struct thread *thread, uint64_t mask)
{
	bool blocks_sigtrap = mask & signal_bit(SIGTRAP);

	if (thread->signals.blocks_sigtrap != blocks_sigtrap)
		thread->noted.note.frame = (struct open_frame){ 0 }; /* as siglongjmp() leaves it */
	thread->signals.blocks_sigtrap = blocks_sigtrap;
	note_write(thread);
	thread_set_signal_mask(thread, mask & ~signal_bit(SIGTRAP));
	tasks_announce((struct occurrence){
		.kind = OCCURRENCE_SIGNAL_MASK, .thread = thread, .signal_mask = mask });
}

/* A signal that is being delivered must get the action that the tracer has noted for it. */
static void set_action(struct thread *thread, int signal, const struct signal_action *action)
{
	const struct process *process = thread->process;

	for (size_t i = 0; i < process->threads.count; i++)
		if (process->threads.items[i]->signals.delivery.signal == signal)
			wait_for_stop(process->threads.items[i]);
	virtual_set_action(thread, signal, action);
}

/* As in the kernel, a bad place for the former value does not keep the new one from being set. */
static int64_t carry_out(struct thread *thread, struct outcome *outcome)
{
	struct call_effects *effects = &outcome->effects;
	bool has_fault =
		effects->out_address && !can_write(thread, effects->out_address, effects->out_size);
	int64_t result = has_fault ? -EFAULT : 0;

	if (has_fault || !effects->out_address)
		effects->out_size = 0;
	if (!thread_edit_registers(thread))
		return result;
	syscall_conclude(&thread->registers, false, result);
	thread->noted.note.effects = *effects;
	thread_set_checkpoint(thread, outcome->mask);

	thread->memory.write(thread, effects->out_address, &effects->out, effects->out_size);
	if (effects->signal)
		set_action(thread, (int)effects->signal, &effects->action);
	else
		set_mask(thread, outcome->mask);
	thread_clear_checkpoint(thread);
	return result;
}

bool virtual_call_emulate(struct thread *thread)
{
	struct syscall_request request;
	struct outcome outcome;

	if (!thread->process->is_guarded || !thread_registers(thread))
		return false;
	syscall_about_to_run(&thread->registers, &request);
	if (!plan(thread, &request, &outcome))
		return !thread_is_stopped(thread);

	struct occurrence occurrence = { .kind = OCCURRENCE_SYSCALL_ENTRY,
					 .thread = thread,
					 .syscall = &thread->call.request };
	thread->call.request = request;
	thread_set_pc(thread, thread_position(thread).pc + arch.syscall_size);
	tasks_announce(occurrence);
	occurrence.kind = OCCURRENCE_SYSCALL_EXIT;
	occurrence.result = thread->call.is_overridden ? thread->call.given_result
						       : carry_out(thread, &outcome);
	tasks_announce(occurrence);
	thread->call.is_overridden = thread->call.watched = false;
	return true;
}
