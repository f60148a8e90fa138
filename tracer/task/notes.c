#include "tracer/task/notes.h"

#include <sched.h>

#include "arch/rescue.h"
#include "tracer/os/procfs.h"
#include "tracer/task/process.h"
#include "tracer/task/settings.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/wait.h"

void rescue_write(const struct vm *vm, size_t offset, const void *bytes, size_t size)
{
	if (vm->rescue.header.tables)
		vm_write(vm, vm->rescue.header.tables + offset, bytes, size);
}

static void write_at(const struct vm *vm, size_t number, const struct thread_note *note)
{
	rescue_write(vm, offsetof(struct rescue_tables, notes) + (number - 1) * sizeof *note, note,
		     sizeof *note);
}

/* space/rescue.c keeps the tables larger than the number of threads, while it can map memory. */
static bool add_note(struct thread *thread)
{
	struct vm *vm = thread->process->vm;
	uint64_t index = 0;

	while (index < vm->rescue.noted.count && vm->rescue.noted.items[index])
		index++;
	if (index == vm->rescue.note_capacity)
		return false;
	thread->noted.number = index + 1;
	thread->noted.note.tid = procfs_innermost_id(thread->tid);
	write_at(vm, thread->noted.number, &thread->noted.note);
	if (index == vm->rescue.noted.count) {
		vector_push(&vm->rescue.noted, NULL);
		RESCUE_TELL(vm, note_count, &(uint64_t){ index + 1 });
	}
	vm->rescue.noted.items[index] = thread;
	return true;
}

void note_write(struct thread *thread)
{
	if (!thread->process->is_guarded)
		return;
	thread_record_setting(thread, CHANGE_MASK, 1);
	thread->noted.note.blocks_sigtrap = thread->signals.blocks_sigtrap;
	if (thread->noted.number)
		write_at(thread->process->vm, thread->noted.number, &thread->noted.note);
	else if (!add_note(thread) && process_is_target(thread->process))
		process_refuse_traps(thread->process,
				     "no memory can be mapped in it to guard more threads; "
				     "-x unguarded does without that");
}

static void withdraw_death_signal(const struct thread *thread)
{
	if (thread->tasks->death_signal.tid == thread->tid)
		death_signal_aim(&thread->tasks->death_signal, 0);
}

void note_remove(struct thread *thread)
{
	size_t number = thread->noted.number;

	withdraw_death_signal(thread);
	thread->noted = (struct noted_thread){ 0 };
	if (number) {
		write_at(thread->process->vm, number, &thread->noted.note);
		thread->process->vm->rescue.noted.items[number - 1] = NULL;
	}
}

void note_begin_clone(struct thread *thread, uint64_t flags)
{
	struct thread_note *note = &thread->noted.note;

	if (!thread->process->is_guarded || flags & CLONE_THREAD || note->forks_as ||
	    !(thread->signals.blocks_sigtrap || flags & CLONE_VFORK))
		return;
	note->forks_as = procfs_innermost_id(thread->process->pid);
	note->shares_memory = (flags & CLONE_VFORK) && (flags & CLONE_VM);
	note_write(thread);
}

void note_end_clone(struct thread *thread)
{
	if (thread->noted.note.forks_as) {
		thread->noted.note.forks_as = 0;
		note_write(thread);
	}
}

/* --- Checkpoints --- */

/* Gives the registers that take the thread there. */
static struct registers note_registers(struct thread *thread)
{
	struct registers away = thread->registers;

	registers_leave_kernel(&away);
	thread->noted.note.registers = away;
	thread->noted.note.has_checkpoint = true;
	note_write(thread);
	registers_set_pc(&away, thread->process->vm->rescue.header.rollback.start);
	return away;
}

static void store_checkpoint(struct thread *thread)
{
	struct registers away = note_registers(thread);

	thread_store_registers(thread, &away);
}

struct registers thread_prepare_checkpoint(struct thread *thread, uint64_t own_mask)
{
	thread->noted.checkpoint_depth++;
	thread->noted.note.mask = own_mask;
	return note_registers(thread);
}

void thread_set_checkpoint(struct thread *thread, uint64_t own_mask)
{
	if (thread->process->is_guarded && thread_registers(thread)) {
		struct registers away = thread_prepare_checkpoint(thread, own_mask);

		thread_store_registers(thread, &away);
	}
}

void thread_clear_checkpoint(struct thread *thread)
{
	if (thread->noted.checkpoint_depth == 0 || --thread->noted.checkpoint_depth > 0)
		return;
	if (thread_is_stopped(thread))
		thread_flush_registers(thread);
	thread->noted.note.has_checkpoint = false;
	thread->noted.note.effects = (struct call_effects){ 0 };
	note_write(thread);
}

void process_set_checkpoints(const struct process *process)
{
	uint64_t mask;

	VECTOR_EACH(thread, &process->threads)
		if (process->is_guarded && thread_is_at_interrupt_stop(*thread) &&
		    sigtrap_own_mask(*thread, &mask))
			thread_set_checkpoint(*thread, mask);
}

void process_clear_checkpoints(const struct process *process)
{
	VECTOR_EACH(thread, &process->threads)
		thread_clear_checkpoint(*thread);
}

void vm_flush_registers(const struct vm *vm)
{
	VECTOR_EACH(process, &vm->processes) {
		VECTOR_EACH(thread, &(*process)->threads) {
			if (thread_is_running(*thread))
				continue;
			if ((*thread)->noted.checkpoint_depth > 0)
				store_checkpoint(*thread);
			else
				thread_flush_registers(*thread);
		}
	}
}

/* --- Signals that have to wait --- */

bool thread_hold_signals(struct thread *thread, uint64_t signals)
{
	struct thread_note *note = &thread->noted.note;

	if (note->has_own_mask)
		return true;
	if (!thread_get_signal_mask(thread, &note->own_mask))
		return false;
	note->has_own_mask = true;
	note_write(thread);
	thread_set_signal_mask(thread, note->own_mask | signals);
	return true;
}

void thread_release_signals(struct thread *thread)
{
	struct thread_note *note = &thread->noted.note;

	if (!note->has_own_mask)
		return;
	thread_set_signal_mask(thread, note->own_mask);
	note->has_own_mask = false;
	note_write(thread);
}

/* The thread may be in code that leads to no trap, so a signal has to bring it into the rescue. */
void thread_hold_delivery(struct thread *thread, const siginfo_t *info)
{
	thread->noted.note.held_signal = *info;
	note_write(thread);
	if (thread->process->is_guarded)
		death_signal_aim(&thread->tasks->death_signal, thread->tid);
	wait_cancel_signal(thread);
}

void thread_begin_forwarding(struct thread *thread, int signal, struct thread *recipient)
{
	if (!thread->process->is_guarded)
		return;
	if (!recipient->noted.number)
		note_write(recipient); /* which finds out its ID, once */
	thread->noted.note.forwarding =
		(struct forwarding){ signal, recipient->noted.note.tid, false };
	note_write(thread);
}

void thread_end_held_delivery(struct thread *thread)
{
	struct thread_note *note = &thread->noted.note;

	if (!note->held_signal.si_signo && !note->forwarding.signal)
		return;
	note->held_signal.si_signo = note->forwarding.signal = 0;
	note_write(thread);
	withdraw_death_signal(thread);
}
