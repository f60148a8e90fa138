/*
 * There are three ways past a trap, and the first two cost no further stop:
 *
 *  1. Emulate the instruction on the thread's registers. Branches always go this way.
 *  2. Send the thread to a slot, which holds a copy of the instruction and a jump back.
 *  3. Stop all other threads, lift the trap, step, and plant it again. This is for targets in
 *     which no slot can be mapped, for branches that are about to fault, and for instructions
 *     whose address or effect the program has had checked (see sandbox.h).
 */
#include "tracer/engine/trap/displace.h"

#include "tracer/engine/trap/slot_areas.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/journal.h"
#include "tracer/task/stop.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/virtual_calls.h"
#include "tracer/task/vm.h"
#include "tracer/task/world.h"

static bool emulate(struct thread *thread, const struct instruction *instruction)
{
	struct registers *registers = thread_edit_registers(thread);

	JOURNAL(thread, "\temulate the displaced instruction");
	return registers && instruction_emulate(instruction, registers, &thread->memory);
}

static bool enter_slot(struct thread *thread, struct site *site)
{
	if (!site->slot) {
		site->slot = slots_fill(thread, &site->instruction);
		JOURNAL(thread, "pwrite(/proc/%d/mem, %#jx)\tcopy the displaced instruction, once",
			thread->tid, (uintmax_t)site->slot);
	}
	if (site->slot)
		thread_set_pc(thread, site->slot);
	return site->slot != 0;
}

/* A system call may wait for the threads that we hold, so it is only stepped into. */
static void step_over(struct thread *thread, struct site *site)
{
	struct thread_position start = thread_position(thread);
	enum instruction_flow flow = site->instruction.flow;
	bool stepped = inferior_step(thread, flow == FLOW_SYSCALL);

	/* One step of a string instruction is one repetition. */
	while (stepped && flow == FLOW_ONWARD && position_equal(thread_position(thread), start))
		stepped = inferior_step(thread, false);
	if (stepped || !position_equal(thread_position(thread), start))
		return;

	/* The thread waits for a page, which another may have to supply. It will trap again. */
	thread->fired_at = start;
	if (thread_is_queued(thread) && thread->status.stop.kind == STOP_INTERRUPT &&
	    flow != FLOW_SYSCALL)
		inferior_step_until_asleep(thread);
}

static void step_in_place(struct thread *thread, struct site *site)
{
	const struct space *space = thread_space(thread);

	stop_other_threads(thread);
	site->is_being_stepped = true;
	if (vm_write_back(&space->vm, site->address, site->original, arch.trap_size))
		step_over(thread, site);
	vm_write(&space->vm, site->address, arch.trap, arch.trap_size);
	site->is_being_stepped = false;
}

static bool may_emulate(const struct sandbox *sandbox, const struct instruction *instruction)
{
	return !sandbox->has_shadow_stack ||
	       (instruction->flow != FLOW_CALL && instruction->flow != FLOW_RETURN);
}

static bool may_relocate(const struct sandbox *sandbox, const struct instruction *instruction)
{
	return !sandbox->checks_syscall_pc || instruction->flow != FLOW_SYSCALL;
}

static bool pass_without_a_stop(struct thread *thread, struct site *site)
{
	struct space *space = thread_space(thread);
	const struct instruction *instruction = site_instruction(space, site);

	if (!instruction || !thread_registers(thread) ||
	    registers_ask_for_steps(&thread->registers))
		return false;

	bool is_emulable = may_emulate(&space->vm.sandbox, instruction);
	if (is_emulable && !site->slot && instruction_is_best_emulated(instruction) &&
	    emulate(thread, instruction))
		return true;
	return (may_relocate(&space->vm.sandbox, instruction) && enter_slot(thread, site)) ||
	       (is_emulable && emulate(thread, instruction));
}

void displace(struct thread *thread, struct site *site)
{
	const struct instruction *instruction = site_instruction(thread_space(thread), site);

	if (instruction && instruction->flow == FLOW_SYSCALL && virtual_call_emulate(thread))
		return;
	if (!pass_without_a_stop(thread, site))
		step_in_place(thread, site);
}
