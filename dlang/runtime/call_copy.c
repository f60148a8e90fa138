/* The subroutines that move bytes between the target and scratch. */
#include "dlang/runtime/call.h"

uint64_t call_alloca(struct call *call)
{
	return memory_scratch(call->machine, call->arguments[0]);
}

static uint64_t copy(struct machine *machine, uint64_t destination, uint64_t source, uint64_t size)
{
	if (size > align_up(machine->image->scratchsize, WORD))
		return machine_fault(machine, FAULT_BAD_SIZE, size);

	uint8_t *bytes = size ? memory_writable(machine, destination, size) : NULL;
	if (bytes)
		memory_read(machine, source, bytes, size);
	return destination;
}

uint64_t call_bcopy(struct call *call)
{
	return copy(call->machine, call->arguments[1], call->arguments[0], call->arguments[2]);
}

uint64_t call_copyin(struct call *call)
{
	uint64_t scratch = memory_scratch(call->machine, call->arguments[1]);

	return scratch ? copy(call->machine, scratch, call->arguments[0], call->arguments[1]) : 0;
}

uint64_t call_copyinto(struct call *call)
{
	return copy(call->machine, call->arguments[2], call->arguments[0], call->arguments[1]);
}

/* In every DTrace a limit is capped at strsize, and then has to make room for the NUL. */
FLATTENED uint64_t call_copyinstr(struct call *call)
{
	uint64_t limit = call_integer(call, 1, -1);

	if (call->count > 1 && limit >= call->result.capacity)
		call->result.capacity--;
	draft_append_from(call->machine, &call->result, call->arguments[0], limit);
	return call_finish(call);
}

static bool write_target(struct machine *machine, uint64_t address, struct text text)
{
	struct firing *firing = machine->firing;
	size_t done = text.length
			      ? firing->operations->write(firing, address, text.bytes, text.length)
			      : 0;

	return done == text.length || machine_fault(machine, FAULT_BAD_ADDRESS, address + done);
}

uint64_t call_copyout(struct call *call)
{
	struct text source = memory_span(call->machine, call->arguments[0]);

	if (call->arguments[2] > source.length)
		return machine_fault(call->machine, FAULT_BAD_ADDRESS, call->arguments[0]);
	source.length = call->arguments[2];
	return write_target(call->machine, call->arguments[1], source);
}

/* As strncpy(), it leaves no NUL if the string fills the room. */
uint64_t call_copyoutstr(struct call *call)
{
	struct text text = call_text(call, 0);
	uint64_t address = call->arguments[1], room = call->arguments[2];

	text.length = LESSER(text.length, room);
	if (!call->machine->has_faulted && write_target(call->machine, address, text) &&
	    text.length < room)
		write_target(call->machine, address + text.length, TEXT("\0"));
	return 0;
}
