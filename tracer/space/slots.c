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

#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "tracer/control/inject.h"
#include "tracer/control/process.h"
#include "tracer/control/thread.h"
#include "tracer/core.h"
#include "tracer/procfs.h"
#include "tracer/space/access.h"
#include "tracer/space/space.h"

enum { AREA_SIZE = 512 << 10, SLOTS_PER_AREA = AREA_SIZE / ARCH_SLOT_SIZE, LOWEST_AREA = 1 << 20 };

static bool is_near(uint64_t area_start, uint64_t address)
{
	uint64_t distance = area_start < address ? address - area_start : area_start - address;

	return distance + AREA_SIZE <= arch.slot_reach;
}

static bool has_room(const struct slot_area *area)
{
	return area->slots.count < SLOTS_PER_AREA;
}

/*
 * The top of the nearest gap below the address. A heap grows into a gap from the bottom, and only
 * the stack grows into one from the top. 0 leaves the choice to the kernel.
 */
static uint64_t free_address_below(const struct thread *thread, uint64_t address, size_t size)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };
	uint64_t gap_start = LOWEST_AREA, found = 0;

	procfs_mappings(thread->tid, &mappings);
	VECTOR_EACH(mapping, &mappings) {
		if (mapping->range.start > address)
			break;
		if (mapping->range.start >= gap_start + size &&
		    !text_equal(mapping->path, "[stack]"))
			found = mapping->range.start - size;
		gap_start = GREATER(gap_start, mapping->range.end);
	}
	return found;
}

static void give_up(struct thread *thread)
{
	thread->process->space->slots.exhausted = true;
	if (thread_is_in_hand(thread) && thread->process->space->slots.areas.count == 0)
		tracer_notice(
			thread->tracer,
			"no memory can be mapped in pid %d%s, so some probes stop all its threads "
			"and are slow",
			thread->process->pid,
			inject_is_safe(thread) ? "" : " (it has a seccomp filter of its own)");
}

/* If another thread has just taken the address, the kernel picks one that is most likely near. */
uint64_t slots_map_near(struct thread *thread, uint64_t address, size_t size)
{
	struct syscall_request request = {
		SYS_mmap,
		{ free_address_below(thread, address, size), size, PROT_READ | PROT_EXEC,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, (uint64_t)-1, 0 },
	};
	int64_t start;

	return inject_syscall(thread, &request, &start) && start > 0 ? start : 0;
}

static void map_area(struct thread *thread, uint64_t near_address)
{
	struct slots *slots = &thread->process->space->slots;
	uint64_t start = slots_map_near(thread, near_address, AREA_SIZE);

	if (!start) {
		give_up(thread);
		return;
	}
	vector_push(&slots->areas, (struct slot_area){ .start = start });
	slots->exhausted = !is_near(start, near_address);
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

void slots_unmap(struct thread *thread)
{
	struct slots *slots = &thread->process->space->slots;
	int64_t result;

	VECTOR_EACH(area, &slots->areas)
		inject_syscall(thread,
			       &(struct syscall_request){ SYS_munmap, { area->start, AREA_SIZE } },
			       &result);
	slots_deinit(slots);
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
