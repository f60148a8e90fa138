/* The traced program's variables, by the plans that tracer/probe/source/plans.c has made. */
#include "tracer/engine/jump/agent/agent.h"

enum variable_state agent_locate(struct firing *firing, uint32_t id, void *bytes, uint64_t *address)
{
	struct shared_thread_buffer *buffer =
		CONTAINER_OF(firing, struct shared_thread_buffer, firing);
	const struct registers *registers = &buffer->anchor.saved;
	const struct variable_plan *plan = buffer->step->variables;
	struct memory_access memory = { .read = agent_read_all, .context = firing };

	while (plan->id != id)
		plan++;
	if (plan->part_count == 0)
		return usdt_operand_read(&plan->address, registers, &memory, address)
			       ? VARIABLE_IN_TARGET
			       : VARIABLE_UNREADABLE;
	for (const struct variable_part *part = plan->parts; part < plan->parts + plan->part_count;
	     part++) {
		uint64_t word;

		if (!bytes || !usdt_operand_read(&part->operand, registers, &memory, &word))
			return VARIABLE_UNAVAILABLE;
		bytes_move((uint8_t *)bytes + part->offset, &word, LESSER(part->size, sizeof word));
	}
	return VARIABLE_COPIED;
}
