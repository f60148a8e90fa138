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
#include "tracer/space/slots.h"

#include <sys/syscall.h>

#include "tracer/engine/jump/jump.h"
#include "tracer/run/core.h"
#include "tracer/run/lifecycle.h"
#include "tracer/space/placement.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm_access.h"
#include "tracer/task/wait.h"

enum { AREA_SIZE = 512 << 10, SLOTS_PER_AREA = AREA_SIZE / ARCH_SLOT_SIZE };

static bool is_near(uint64_t area_start, uint64_t address)
{
	uint64_t distance = area_start < address ? address - area_start : area_start - address;

	return distance + AREA_SIZE <= arch.slot_reach;
}

static bool has_room(const struct slot_area *area)
{
	return area->slots.count < SLOTS_PER_AREA;
}

static void give_up(struct thread *thread)
{
	thread->process->space->slots.exhausted = true;
	if (thread_is_stopped(thread) && thread->process->space->slots.areas.count == 0)
		tracer_notice(
			thread->tracer,
			"no memory can be mapped in pid %d%s, so some probes stop all its threads "
			"and are slow",
			thread->process->pid,
			inferior_syscall_is_safe(thread) ? ""
							 : " (it has a seccomp filter of its own)");
}

static void map_area(struct thread *thread, uint64_t near_address)
{
	struct slots *slots = &thread->process->space->slots;
	uint64_t start = placement_map_near(thread, near_address, AREA_SIZE);

	if (!start) {
		give_up(thread);
		return;
	}
	vector_push(&slots->areas, (struct slot_area){ .start = start });
	slots->exhausted = !is_near(start, near_address);
	jump_note_layout(thread->process->space);
}

void slots_reserve_near(struct thread *thread, uint64_t address)
{
	const struct slots *slots = &thread->process->space->slots;

	VECTOR_EACH(area, &slots->areas)
		if (has_room(area) && is_near(area->start, address))
			return;
	if (!slots->exhausted)
		map_area(thread, address);
}

static uint64_t fill_in_any_area(struct thread *thread, const struct instruction *instruction)
{
	struct space *space = thread->process->space;

	VECTOR_EACH(area, &space->slots.areas) {
		uint64_t address = area->start + area->slots.count * ARCH_SLOT_SIZE;
		struct relocation copy;

		if (has_room(area) &&
		    instruction_relocate(instruction, address, &thread->memory, &copy) &&
		    space_write(space, address, copy.bytes, copy.size)) {
			vector_push(&area->slots,
				    (struct slot){ instruction->address, instruction->size,
						   copy.done_offset });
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

static const struct slot *slot_at(const struct slots *slots, uint64_t pc)
{
	VECTOR_EACH(area, &slots->areas)
		if (pc >= area->start && (pc - area->start) / ARCH_SLOT_SIZE < area->slots.count)
			return &area->slots.items[(pc - area->start) / ARCH_SLOT_SIZE];
	return NULL;
}

uint64_t slots_true_pc(const struct slots *slots, uint64_t pc)
{
	const struct slot *slot = slot_at(slots, pc);

	if (!slot)
		return pc;
	return slot->origin + (slots_pc_is_at_start(slots, pc) ? 0 : slot->instruction_size);
}

bool slots_pc_is_at_start(const struct slots *slots, uint64_t pc)
{
	const struct slot *slot = slot_at(slots, pc);

	return slot && pc % ARCH_SLOT_SIZE < slot->done_offset;
}

uint64_t slots_jump_back(const struct slots *slots, uint64_t pc)
{
	return align_down(pc, ARCH_SLOT_SIZE) + slot_at(slots, pc)->done_offset;
}

struct range slot_area_range(const struct slot_area *area)
{
	return (struct range){ area->start, area->start + AREA_SIZE };
}

bool slots_fill_range(const struct slots *slots, struct range range)
{
	uint64_t filled = 0;

	VECTOR_EACH(area, &slots->areas)
		filled += range_contains(range, area->start) ? AREA_SIZE : 0;
	return filled >= range.end - range.start;
}

static void unmap_area(struct thread *thread, const struct slot_area *area)
{
	int64_t result;

	inferior_syscall(thread,
			 &(struct syscall_request){ SYS_munmap, { area->start, AREA_SIZE } },
			 &result);
}

void slots_unmap(struct thread *thread)
{
	struct slots *slots = &thread->process->space->slots;

	VECTOR_EACH(area, &slots->areas)
		unmap_area(thread, area);
	slots_deinit(slots);
}

/* A thread that has yet to run its instruction meets the trap again, but fires no probes again. */
static void move_out(struct thread *thread, const struct slots *slots, struct range area)
{
	struct thread_position now = thread_position(thread);
	uint64_t *slot_pc = &thread->delivery.slot_pc;

	if (range_contains(area, now.pc)) {
		thread_set_pc(thread, slots_true_pc(slots, now.pc));
		if (slots_pc_is_at_start(slots, now.pc))
			thread->fired_at = thread_position(thread);
	}
	if (thread->delivery.signal && range_contains(area, *slot_pc)) {
		if (slots_pc_is_at_start(slots, *slot_pc))
			thread->fired_at = thread->delivery.interrupted;
		*slot_pc = slots_true_pc(slots, *slot_pc);
	}
}

static void vacate(struct thread *thread, struct range area)
{
	struct space *space = thread->process->space;

	lifecycle_adopt_all_early(thread);
	stop_other_threads(thread); /* the threads just adopted */
	VECTOR_EACH(process, &space->processes)
		VECTOR_EACH(each, &(*process)->threads)
			if (!(*each)->running)
				move_out(*each, &space->slots, area);
	MAP_EACH(entry, &space->sites) {
		struct site *site = entry->value;

		if (range_contains(area, site->slot))
			site->slot = 0;
	}
}

void slots_make_way(struct thread *thread, const struct memory_call *call)
{
	struct slots *slots = &thread->process->space->slots;

	for (size_t i = slots->areas.count; i-- > 0;) {
		struct slot_area *area = &slots->areas.items[i];

		if (!memory_call_touches(call, slot_area_range(area)))
			continue;
		vacate(thread, slot_area_range(area));
		unmap_area(thread, area);
		vector_deinit(&area->slots);
		vector_remove(&slots->areas, i);
		slots->exhausted = false;
		jump_note_layout(thread->process->space);
	}
}

void slots_copy(struct slots *copy, const struct slots *original)
{
	VECTOR_EACH(area, &original->areas) {
		vector_push(&copy->areas, (struct slot_area){ .start = area->start });
		VECTOR_EACH(slot, &area->slots)
			vector_push(&vector_last(&copy->areas).slots, *slot);
	}
}

void slots_deinit(struct slots *slots)
{
	VECTOR_EACH(area, &slots->areas)
		vector_deinit(&area->slots);
	vector_deinit(&slots->areas);
}
