/* A record is put together in an area of its own, so that a fault can simply abandon it. */
#include "dlang/runtime/record.h"

#include "dlang/runtime/pack.h"
#include "dlang/runtime/speculation.h"

static struct record_header *header_of(struct machine *machine)
{
	return area_reserve(machine->areas[AREA_RECORD], 0, sizeof(struct record_header));
}

void record_begin(struct machine *machine)
{
	if (machine->record_size)
		return;

	struct record_header *header = header_of(machine);
	machine->record_size = sizeof *header;
	machine->record_is_lost = !header;
	if (header)
		bytes_zero(header, sizeof *header);
}

void record_action(struct machine *machine, const struct operation *instruction,
		   const uint64_t *registers)
{
	record_begin(machine);

	struct tuple values = machine->image->actions[instruction->immediate].values;
	struct packer packer = { machine->areas[AREA_RECORD], machine->record_size };
	if (pack_indexed(machine, &packer, values, instruction, registers))
		machine->record_size = packer.size;
	else
		machine->record_is_lost = true;
}

void record_divert(struct machine *machine, uint64_t speculation)
{
	record_begin(machine);
	if (machine->record_is_lost)
		return;
	header_of(machine)->is_speculative = true;
	header_of(machine)->speculation = speculation <= UINT32_MAX ? speculation : 0;
}

static void add_details(struct machine *machine, struct record_header *header)
{
	unsigned details = machine->image->record_details;

	if (details & RECORD_CPU)
		header->cpu = machine_fact(machine, FACT_CPU, 0);
	if (details & RECORD_TIME)
		header->timestamp = machine_fact(machine, FACT_TIMESTAMP, 0);
	if (details & RECORD_TASK) {
		header->pid = machine_fact(machine, FACT_PID, 0);
		header->tid = machine_fact(machine, FACT_TID, 0);
	}
}

void record_emit(struct machine *machine)
{
	if (machine->record_is_lost) {
		machine->state->mishaps[MISHAP_RECORD_DROPPED]++;
		return;
	}

	struct record_header *header = header_of(machine);
	header->size = machine->record_size;
	header->probe_id = machine->probe_id;
	header->clause_number = machine->routine->clause_number;
	header->frame = machine->firing->frame;
	header->callee = machine->firing->callee;
	header->thread = machine->state->thread_number;
	header->firing = machine->state->firing_count;
	add_details(machine, header);
	if (header->is_speculative)
		speculation_add(machine, header);
	else
		machine->operations->emit(machine, header, machine->record_size);
}
