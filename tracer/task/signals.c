/*
 * A thread spends most of a hit stopped, so that is where most signals find it: about to run a
 * displaced instruction in its slot, with the site's probes fired. A handler must not see a pc in
 * the slot, yet going back to the site would fire the probes again. So the instruction is run
 * first, by a single step. Where that cannot be (the instruction itself raised the signal, is a
 * system call or waits for its memory), the thread does go back, and the hit is remembered until
 * the handler returns.
 *
 * Each delivery is followed by an interrupt stop, which comes before the handler's first
 * instruction. It shows whether there is a handler at all, and which signals that blocks.
 *
 * The handler's return has to be seen too. Where it goes through the vDSO it can have no hook,
 * because the program's own unwinder knows a signal frame by the bytes of that code. The thread
 * then stops at every system call until its handlers have returned, which one that leaves by
 * longjmp never does.
 */
#include "tracer/task/signals.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "tracer/os/procfs.h"
#include "tracer/os/ptrace.h"
#include "tracer/task/ignored_signals.h"
#include "tracer/task/inferior.h"
#include "tracer/task/notes.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/signal_routing.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/slots.h"
#include "tracer/task/stop.h"
#include "tracer/task/syscall/call.h"
#include "tracer/task/syscall/recovery.h"
#include "tracer/task/syscall/restart.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/thread_state.h"
#include "tracer/task/virtual_signals.h"
#include "tracer/task/vm.h"

uint64_t signal_fault_bits(void)
{
	return signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGFPE) |
	       signal_bit(SIGTRAP) | signal_bit(SIGSYS);
}

bool signal_is_fault(const siginfo_t *info)
{
	return info->si_code > 0 && (signal_fault_bits() & signal_bit(info->si_signo));
}

bool signal_suspends(const struct thread *thread, int signal)
{
	struct task_status status;

	if (signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU)
		return signal == SIGSTOP;
	return procfs_status(thread->tid, &status) &&
	       !((status.caught_signals | status.ignored_signals) & signal_bit(signal));
}

static bool can_step_out_of_slot(struct thread *thread)
{
	const struct vm *vm = thread->process->vm;
	uint64_t pc = thread_position(thread).pc;
	const struct slot *slot = slots_find(&vm->slots, pc);

	return slots_pc_is_at_start(&vm->slots, pc) && slot->can_be_stepped &&
	       vm_has_trap(vm, slot->origin) && !sigtrap_is_blocked(thread) &&
	       inferior_can_step(thread);
}

/*
 * The step ends at another signal stop, where the first signal takes the second's place. If that
 * is a fault, it will come again by itself. False if the thread is killed meanwhile.
 */
static bool step_to_signal_stop(struct thread *thread)
{
	siginfo_t second;

	if (inferior_step(thread, false))
		return true;
	if (!thread_is_queued(thread) || thread->status.stop.kind != STOP_SIGNAL ||
	    !thread_get_signal_info(thread, &second))
		return false;
	status_on_turn(&thread->status);
	routing_receive(thread, &second);
	if (!signal_is_fault(&second))
		routing_send(thread, &second);
	return true;
}

/* A step that stalls loses the signal stop. One over the slot's jump back brings another. */
static bool step_out_of_slot(struct thread *thread)
{
	const struct slots *slots = &thread->process->vm->slots;
	uint64_t pc = thread_position(thread).pc;

	if (step_to_signal_stop(thread))
		return true;
	if (!thread_is_queued(thread) || thread->status.stop.kind != STOP_INTERRUPT)
		return false;
	status_on_turn(&thread->status);
	slots_find(slots, pc)->can_be_stepped = false;
	thread_set_pc(thread, slots_jump_back(slots, pc));
	if (!step_to_signal_stop(thread))
		return false;
	thread_set_pc(thread, pc);
	return true;
}

static bool forget_interrupted_hit(struct thread *thread, struct thread_position position)
{
	for (size_t i = thread->signals.interrupted_hits.count; i-- > 0;) {
		if (position_equal(thread->signals.interrupted_hits.items[i], position)) {
			vector_remove(&thread->signals.interrupted_hits, i);
			return true;
		}
	}
	return false;
}

/* Puts the thread where the program believes it to be. */
static void show_true_position(struct thread *thread, siginfo_t *info)
{
	const struct slots *slots = &thread->process->vm->slots;
	struct delivery *delivery = &thread->signals.delivery;

	delivery->slot_pc = thread_position(thread).pc;
	if (!recovery_pins_pc(thread))
		thread_set_pc(thread, slots_true_pc(slots, delivery->slot_pc));
	delivery->interrupted = thread_position(thread);
	delivery->already_fired = slots_pc_is_at_start(slots, delivery->slot_pc) ||
				  position_equal(thread->fired_at, delivery->interrupted);

	if (signal_is_fault(info) && (uintptr_t)info->si_addr == delivery->slot_pc)
		info->si_addr = (void *)(uintptr_t)delivery->interrupted.pc;
}

static bool is_for_this_stop(struct thread *thread, const siginfo_t *info)
{
	if (info->si_signo != SIGTRAP && routing_forward(thread, info))
		return false;
	if (thread->process->is_guarded)
		return virtual_before_delivery(thread, info);
	return info->si_signo != SIGTRAP || sigtrap_before_delivery(thread, info);
}

void signals_deliver(struct thread *thread, int signal, siginfo_t *info)
{
	thread->resume.wants_interrupt_stop = true;
	if (!is_for_this_stop(thread, info)) {
		thread_end_held_delivery(thread);
		return;
	}

	/* A step is a trap too, and could undo what has just been done for a SIGTRAP. */
	if (signal != SIGTRAP && !signal_is_fault(info) && can_step_out_of_slot(thread) &&
	    !signal_suspends(thread, signal)) {
		thread_hold_delivery(thread, info);
		if (!step_out_of_slot(thread))
			return;
	}

	restart_withdraw(thread);
	recovery_before_delivery(thread);
	show_true_position(thread, info);
	ptrace_set_signal_info(thread->tid, info);
	thread->signals.delivery.signal = thread->resume.signal = signal;
	thread->signals.delivery.info = *info;
	tasks_announce(
		(struct occurrence){ .kind = OCCURRENCE_SIGNAL, .thread = thread, .signal = info });
}

static void on_handler_entered(struct thread *thread, const struct delivery *delivery)
{
	/* A handler that left by longjmp may have left such a note behind. */
	forget_interrupted_hit(thread, delivery->interrupted);
	if (delivery->already_fired)
		vector_push(&thread->signals.interrupted_hits, delivery->interrupted);
	thread->fired_at = (struct thread_position){ 0 };

	thread->signals.open_handlers += frame_convention.returns_to_vdso;
	if (thread->process->is_guarded)
		virtual_on_handler(thread, delivery);
	else
		sigtrap_on_handler(thread, delivery->signal);
	syscalls_end_call(thread, -EINTR);
	tasks_announce((struct occurrence){ .kind = OCCURRENCE_HANDLER,
					    .thread = thread,
					    .signal = &delivery->info,
					    .interrupted_pc = delivery->interrupted.pc });
}

void signals_after_delivery(struct thread *thread)
{
	struct delivery delivery = thread->signals.delivery;

	thread->signals.delivery.signal = 0;
	thread_end_held_delivery(thread);
	if (position_equal(thread_position(thread), delivery.interrupted)) {
		thread_set_pc(thread, delivery.slot_pc);
		if (routing_is_for_process(thread->process, &delivery.info))
			ignored_signals_note(thread->process);
	} else {
		recovery_on_handler(thread, &delivery);
		on_handler_entered(thread, &delivery);
	}
}

void signals_after_return(struct thread *thread)
{
	struct thread_position position = thread_position(thread);

	if (thread->signals.open_handlers > 0)
		thread->signals.open_handlers--;
	recovery_after_return(thread);
	if (forget_interrupted_hit(thread, position))
		thread->fired_at = position;
	tasks_announce((struct occurrence){ .kind = OCCURRENCE_HANDLER_RETURN, .thread = thread });
}
