/*
 * An address in D's storage is an area's tag and an offset:
 *
 *	63      56 55                                 0
 *	| d0 + id |              offset               |
 *
 * So it stays good when the area moves, and means the same in the tracer and in a target.
 */
#include "dlang/runtime/memory.h"

static uint64_t area_of(uint64_t address)
{
	return (address >> TAG_SHIFT) - FIRST_TAG;
}

struct text memory_span(const struct machine *machine, uint64_t address)
{
	uint64_t id = area_of(address), offset = zero_extend(address, TAG_SHIFT);

	if (id >= AREA_FIRST_HIDDEN)
		return (struct text){ 0 };

	const struct area *area = machine->areas[id];
	size_t end = id == AREA_SCRATCH ? machine->scratch_used : area->size;
	if (offset >= end)
		return (struct text){ 0 };
	return (struct text){ (const char *)area->bytes + offset, end - offset };
}

bool memory_read(struct machine *machine, uint64_t address, void *bytes, size_t size)
{
	struct text span = memory_span(machine, address);
	size_t done = LESSER(size, span.length);

	if (span.bytes)
		bytes_move(bytes, span.bytes, done);
	else if (size > 0 && area_of(address) >= AREA_FIRST_HIDDEN)
		done = machine->firing->operations->read(machine->firing, address, bytes, size);

	/* A literal is a string, which can be read to its full size however short it is. */
	if (span.bytes && area_of(address) == AREA_CONSTANTS &&
	    size <= machine->image->strsize + 1) {
		bytes_zero((uint8_t *)bytes + done, size - done);
		return true;
	}
	return done == size || machine_fault(machine, FAULT_BAD_ADDRESS, address + done);
}

uint64_t memory_load(struct machine *machine, uint64_t address, size_t size)
{
	uint64_t value = 0;

	memory_read(machine, address, &value, LESSER(size, sizeof value));
	return value;
}

uint8_t *memory_writable(struct machine *machine, uint64_t address, size_t size)
{
	struct text span = memory_span(machine, address);

	if (span.bytes && size <= span.length && area_of(address) != AREA_CONSTANTS)
		return (uint8_t *)span.bytes;
	machine_fault(machine, FAULT_BAD_ADDRESS, address);
	return NULL;
}

void memory_store(struct machine *machine, uint64_t address, size_t size, uint64_t value)
{
	uint8_t *bytes = memory_writable(machine, address, size);

	if (bytes)
		bytes_move(bytes, &value, LESSER(size, sizeof value));
}

void memory_copy(struct machine *machine, uint64_t destination, uint64_t source, size_t size)
{
	uint8_t *bytes = size ? memory_writable(machine, destination, size) : NULL;

	if (bytes && source)
		memory_read(machine, source, bytes, size);
	else if (bytes)
		bytes_zero(bytes, size);
}

static uint64_t allocate(struct machine *machine, enum area_id id, size_t *used, size_t size)
{
	size_t offset = *used, padded = align_up(size, WORD);
	uint8_t *bytes = area_reserve(machine->areas[id], offset, padded);

	if (!bytes)
		return machine_fault(machine, FAULT_NO_SCRATCH, 0);
	bytes_zero(bytes, padded);
	*used += padded;
	return memory_address(id, offset);
}

uint64_t memory_temporary(struct machine *machine, size_t size)
{
	return allocate(machine, AREA_TEMPORARIES, &machine->temporaries_used, size);
}

uint64_t memory_scratch(struct machine *machine, uint64_t size)
{
	size_t capacity = align_up(machine->image->scratchsize, WORD);

	if (size > capacity - machine->scratch_used)
		return machine_fault(machine, FAULT_NO_SCRATCH, 0);
	return allocate(machine, AREA_SCRATCH, &machine->scratch_used, size);
}
