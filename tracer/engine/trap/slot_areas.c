/*
 * An area is anonymous memory that the target may execute but not write. Slots are handed out in
 * order, when a site is first hit:
 *
 *	+-------------------------+-----------+---------+
 *	| instruction, relocated  | jump back | padding |
 *	+-------------------------+-----------+---------+
 *	0                         done_offset           ARCH_SLOT_SIZE
 *
 * An instruction that addresses memory relative to the pc needs a slot near its own module.
 */
#include "tracer/engine/trap/slot_areas.h"

#include "base/notice.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/space/birth.h"
#include "tracer/space/memory_call.h"
#include "tracer/space/placement.h"
#include "tracer/space/restore.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"
#include "tracer/task/world.h"

enum { SLOTS_PER_AREA = SLOT_AREA_SIZE / ARCH_SLOT_SIZE - 1 /* the spare system call's */ };

static bool is_near(uint64_t area_start, uint64_t address)
{
	uint64_t distance = area_start < address ? address - area_start : area_start - address;

	return distance + SLOT_AREA_SIZE <= arch.slot_reach;
}

static bool has_room(const struct slot_area *area)
{
	return area->slots.count < SLOTS_PER_AREA;
}

static void give_up(struct thread *thread)
{
	struct slots *slots = &thread->process->vm->slots;

	slots->exhausted = true;
	if (thread_is_stopped(thread) && slots->areas.count == 0)
		notice(thread->tasks->notices,
		       "no memory can be mapped in pid %d%s, so some probes stop all its threads "
		       "and are slow",
		       thread->process->pid,
		       inferior_syscall_is_safe(thread) ? ""
							: " (it has a seccomp filter of its own)");
}

static void map_area(struct thread *thread, uint64_t near_address)
{
	struct slots *slots = &thread->process->vm->slots;
	uint64_t start = placement_map_near(thread, CHANGE_SLOT_AREA, near_address, SLOT_AREA_SIZE);

	if (!start) {
		give_up(thread);
		return;
	}
	vector_push(&slots->areas, (struct slot_area){ .start = start });
	vm_write(thread->process->vm, slot_area_spare_syscall(&vector_last(&slots->areas)),
		 arch.syscall, arch.syscall_size);
	slots->exhausted = !is_near(start, near_address);
	rescue_sync(thread_space(thread));
	jump_note_layout(thread_space(thread));
}

void slots_reserve_near(struct thread *thread, uint64_t address)
{
	const struct slots *slots = &thread->process->vm->slots;

	VECTOR_EACH(area, &slots->areas)
		if (has_room(area) && is_near(area->start, address))
			return;
	if (!slots->exhausted)
		map_area(thread, address);
}

static uint64_t fill_in_any_area(struct thread *thread, const struct instruction *instruction)
{
	struct space *space = thread_space(thread);

	VECTOR_EACH(area, &space->vm.slots.areas) {
		uint64_t address = area->start + area->slots.count * ARCH_SLOT_SIZE;
		struct relocation copy;

		if (has_room(area) &&
		    instruction_relocate(instruction, address, &thread->memory, &copy) &&
		    vm_write(&space->vm, address, copy.bytes, copy.size)) {
			vector_push(&area->slots,
				    (struct slot){ instruction->address, instruction->size,
						   copy.done_offset,
						   instruction->flow != FLOW_SYSCALL &&
							   instruction->flow != FLOW_HALT });
			return address;
		}
	}
	return 0;
}

uint64_t slots_fill(struct thread *thread, const struct instruction *instruction)
{
	uint64_t address = fill_in_any_area(thread, instruction);

	if (address)
		return address;
	slots_reserve_near(thread, instruction->address);
	return fill_in_any_area(thread, instruction);
}

/* A thread that has yet to run its instruction meets the trap again, but fires no probes again. */
static void move_out(struct thread *thread, const struct slots *slots, struct range area)
{
	struct thread_position now = thread_position(thread);
	uint64_t *slot_pc = &thread->signals.delivery.slot_pc;

	if (range_contains(area, now.pc)) {
		thread_set_pc(thread, slots_true_pc(slots, now.pc));
		if (slots_pc_is_at_start(slots, now.pc))
			thread->fired_at = thread_position(thread);
	}
	if (thread->signals.delivery.signal && range_contains(area, *slot_pc)) {
		if (slots_pc_is_at_start(slots, *slot_pc))
			thread->fired_at = thread->signals.delivery.interrupted;
		*slot_pc = slots_true_pc(slots, *slot_pc);
	}
}

static void vacate(struct thread *thread, struct range area)
{
	struct space *space = thread_space(thread);

	birth_adopt_all_early(thread);
	stop_other_threads(thread); /* the threads just adopted */
	VECTOR_EACH(process, &space->vm.processes)
		VECTOR_EACH(each, &(*process)->threads)
			if (!thread_is_running(*each))
				move_out(*each, &space->vm.slots, area);
	MAP_EACH(entry, &space->sites) {
		struct site *site = entry->value;

		if (range_contains(area, site->slot))
			site->slot = 0;
	}
}

void slots_make_way(struct thread *thread, const struct memory_call *call)
{
	struct slots *slots = &thread->process->vm->slots;

	for (size_t i = slots->areas.count; i-- > 0;) {
		struct slot_area *area = &slots->areas.items[i];

		if (!memory_call_touches(call, slot_area_range(area)))
			continue;
		vacate(thread, slot_area_range(area));
		space_unmap_at(thread, area->start);
		vector_deinit(&area->slots);
		vector_remove(&slots->areas, i);
		slots->exhausted = false;
		jump_note_layout(thread_space(thread));
	}
}
