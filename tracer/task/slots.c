#include "tracer/task/slots.h"

#include "arch/arch.h"

struct slot *slots_find(const struct slots *slots, uint64_t pc)
{
	VECTOR_EACH(area, &slots->areas)
		if (pc >= area->start && (pc - area->start) / ARCH_SLOT_SIZE < area->slots.count)
			return &area->slots.items[(pc - area->start) / ARCH_SLOT_SIZE];
	return NULL;
}

uint64_t slots_true_pc(const struct slots *slots, uint64_t pc)
{
	const struct slot *slot = slots_find(slots, pc);

	if (!slot)
		return pc;
	return slot->origin + (slots_pc_is_at_start(slots, pc) ? 0 : slot->instruction_size);
}

bool slots_pc_is_at_start(const struct slots *slots, uint64_t pc)
{
	const struct slot *slot = slots_find(slots, pc);

	return slot && pc % ARCH_SLOT_SIZE < slot->done_offset;
}

uint64_t slots_jump_back(const struct slots *slots, uint64_t pc)
{
	return align_down(pc, ARCH_SLOT_SIZE) + slots_find(slots, pc)->done_offset;
}

struct range slot_area_range(const struct slot_area *area)
{
	return (struct range){ area->start, area->start + SLOT_AREA_SIZE };
}

uint64_t slot_area_spare_syscall(const struct slot_area *area)
{
	return area->start + SLOT_AREA_SIZE - ARCH_SLOT_SIZE;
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
