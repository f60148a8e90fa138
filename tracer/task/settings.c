#include "tracer/task/settings.h"

#include "arch/jump.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/virtual_signals.h"
#include "tracer/task/vm.h"

/* Generated code may have given the register a value of the program's own, which stays. */
static void clear_anchor(struct thread *thread)
{
	const struct registers *registers = thread_registers(thread);

	if (registers && jump_get_anchor(registers) == thread_setting(thread, CHANGE_ANCHOR))
		jump_set_anchor(thread_edit_registers(thread), 0);
}

static void lift_watchpoints(struct thread *thread)
{
	watchpoints_keep_only(thread, 0);
}

/* In the order of a replay. Giving back the mask ends a checkpoint, so registers go first. */
static const struct {
	enum change_kind kind;
	void (*undo)(struct thread *thread);
} thread_kinds[] = {
	{ CHANGE_ANCHOR, clear_anchor },
	{ CHANGE_MASK, virtual_give_back_mask },
	{ CHANGE_WATCHPOINTS, lift_watchpoints },
};

/* A thread that has stopped before its parent told us of it has no process yet. */
uint64_t thread_setting(const struct thread *thread, enum change_kind kind)
{
	const struct vm *vm = thread->process ? thread->process->vm : NULL;

	return vm ? undo_setting(&vm->undo, kind, thread->tid) : 0;
}

void thread_record_setting(struct thread *thread, enum change_kind kind, uint64_t value)
{
	if (value != thread_setting(thread, kind))
		undo_record_setting(&thread->process->vm->undo, kind, thread->tid, value);
}

uint64_t process_setting(const struct process *process, enum change_kind kind)
{
	return process->vm ? undo_setting(&process->vm->undo, kind, process->pid) : 0;
}

void process_record_setting(struct process *process, enum change_kind kind, uint64_t value)
{
	if (value != process_setting(process, kind))
		undo_record_setting(&process->vm->undo, kind, process->pid, value);
}

void settings_replay(struct thread *thread, enum change_kind kind)
{
	for (size_t i = 0; i < COUNT_OF(thread_kinds); i++)
		if (thread_kinds[i].kind == kind && thread_setting(thread, kind)) {
			thread_kinds[i].undo(thread);
			thread_record_setting(thread, kind, 0);
		}
}

void settings_replay_all(struct thread *thread)
{
	for (size_t i = 0; i < COUNT_OF(thread_kinds); i++)
		settings_replay(thread, thread_kinds[i].kind);
}

void settings_forget(struct thread *thread)
{
	watchpoints_forget(thread); /* which closes the events that the log says are armed */
	for (size_t i = 0; i < COUNT_OF(thread_kinds); i++)
		thread_record_setting(thread, thread_kinds[i].kind, 0);
}

/* A child has its parent's virtual mask too, but that is recorded when it gets a note. */
void settings_inherit(struct thread *child, const struct thread *parent)
{
	thread_record_setting(child, CHANGE_ANCHOR, thread_setting(parent, CHANGE_ANCHOR));
	process_record_setting(child->process, CHANGE_ACTIONS,
			       process_setting(parent->process, CHANGE_ACTIONS));
}

static void move(struct vm *from, struct vm *to, enum change_kind kind, pid_t owner)
{
	uint64_t value = undo_setting(&from->undo, kind, owner);

	undo_record_setting(&from->undo, kind, owner, 0);
	undo_record_setting(&to->undo, kind, owner, value);
}

void settings_move(struct process *process, struct vm *vm)
{
	move(process->vm, vm, CHANGE_ACTIONS, process->pid);
	VECTOR_EACH(thread, &process->threads)
		for (size_t i = 0; i < COUNT_OF(thread_kinds); i++)
			move(process->vm, vm, thread_kinds[i].kind, (*thread)->tid);
}
