/*
 * The loop that runs bytecode.
 *
 * The code is the compiler's, and so is trusted: its jumps and indices are not checked. Whatever
 * is in a register is not.
 */
#include "dlang/runtime/aggregate.h"
#include "dlang/runtime/arithmetic.h"
#include "dlang/runtime/dstring.h"
#include "dlang/runtime/record.h"
#include "dlang/runtime/speculation.h"
#include "dlang/runtime/subroutine.h"
#include "dlang/runtime/variable.h"

static void intervene(struct machine *machine, enum intervention what, uint64_t value)
{
	struct firing *firing = machine->firing;

	if (!machine->image->may_destroy || !firing->operations->intervene(firing, what, value))
		machine_fault(machine, FAULT_ILLEGAL_OPERATION, value);
}

static uint64_t locate(struct machine *machine, uint32_t id, uint64_t room, uint64_t name)
{
	struct firing *firing = machine->firing;
	void *bytes = room ? memory_writable(machine, room, 1) : NULL;
	uint64_t address = 0;
	enum variable_state state = firing->operations->locate(firing, id, bytes, &address);

	if (state == VARIABLE_IN_TARGET || state == VARIABLE_COPIED)
		return state == VARIABLE_COPIED ? room : address;
	if (name && state == VARIABLE_UNREADABLE)
		return machine_fault(machine, FAULT_BAD_ADDRESS, address);
	return name ? machine_fault(machine, FAULT_OPTIMISED_OUT, zero_extend(name, TAG_SHIFT)) : 0;
}

/* A struct is a key by its bytes, so no end of an earlier string may be left in it. */
static void store_padded_string(struct machine *machine, uint64_t destination, size_t size,
				uint64_t source)
{
	string_store(machine, destination, size, source);
	if (machine->has_faulted || size < 2)
		return;

	uint8_t *bytes = memory_writable(machine, destination, size);
	size_t used = source ? text_within((char *)bytes, size).length : 2; /* NULL has a mark */
	bytes_zero(bytes + used, size - used);
}

static uint64_t fetch_fact(struct machine *machine, enum fact fact, uint64_t subject)
{
	struct firing *firing = machine->firing;
	uint64_t value = machine_fact(machine, fact, subject);

	if (firing->argument_fault)
		machine_fault(machine, firing->argument_fault, value);
	firing->argument_fault = FAULT_UNKNOWN;
	return value;
}

/* The names that bytecode.h uses. */
#define A registers[instruction->a]
#define B registers[instruction->b]
#define C registers[instruction->c]
#define I ((int64_t)instruction->immediate)

/* Any instruction but those that decide which is next. */
static NOT_INLINED void execute(struct machine *machine, const struct operation *instruction,
				uint64_t *registers)
{
	switch (instruction->opcode) {
	case OP_CHECK_INDEX:
		if (A >= (uint64_t)I)
			machine_fault(machine, FAULT_BAD_INDEX, A);
		break;
	case OP_CHECK_STRING:
		if (!A)
			machine_fault(machine, FAULT_BAD_ADDRESS, 0);
		break;
	case OP_INTEGER:
		A = I;
		break;
	case OP_INTEGER_HIGH:
		A = (uint32_t)A | (uint64_t)I << 32;
		break;
	case OP_CONSTANT:
		A = memory_address(AREA_CONSTANTS, I);
		break;
	case OP_TEMPORARY:
		A = memory_temporary(machine, I);
		break;
	case OP_COMPARE_STRINGS:
		A = string_compare(machine, B, C);
		break;
	case OP_LOAD_SIGNED:
		A = sign_extend(memory_load(machine, B + I, instruction->c), 8 * instruction->c);
		break;
	case OP_LOAD_UNSIGNED:
		A = memory_load(machine, B + I, instruction->c);
		break;
	case OP_VIRTUAL_BASE:
		A = B + memory_load(machine, memory_load(machine, B, 8) - I, 8);
		break;
	case OP_STORE:
		memory_store(machine, B + I, instruction->c, A);
		break;
	case OP_COPY:
		memory_copy(machine, A, B, I);
		break;
	case OP_LOAD_STRING:
		A = string_load(machine, B);
		break;
	case OP_STORE_STRING:
		store_padded_string(machine, A, I, B);
		break;
	case OP_STRINGOF:
		A = B ? string_from_address(machine, B, I ? (uint64_t)I : UINT64_MAX) : 0;
		break;
	case OP_VARIABLE_ADDRESS:
		A = variable_address(machine, instruction, registers);
		break;
	case OP_FACT:
		A = fetch_fact(machine, I, B);
		break;
	case OP_TIMESTAMP:
		A = machine_fact(machine, FACT_TIMESTAMP, 0);
		break;
	case OP_TEXT_FACT:
		A = string_from_fact(machine, I, B);
		break;
	case OP_PROBE_ID:
		A = machine->probe_id;
		break;
	case OP_PROBE_NAME:
		A = string_from_name(machine, machine->probe_names[I]);
		break;
	case OP_LOCATE:
		A = locate(machine, I, B, C);
		break;
	case OP_CONTENTS:
		A = string_from_contents(machine, &machine->image->fields[I], B);
		break;
	case OP_RECORD:
		record_action(machine, instruction, registers);
		break;
	case OP_EXIT:
		record_begin(machine);
		machine->operations->exit(machine, (int)A);
		break;
	case OP_SPECULATE:
		record_divert(machine, A);
		break;
	case OP_COMMIT:
	case OP_DISCARD:
		speculation_settle(machine, A, instruction->opcode == OP_COMMIT);
		break;
	case OP_INTERVENE:
		intervene(machine, I, A);
		break;
	default:
		if (!arithmetic_apply(instruction->opcode, B, C, I, &A))
			machine_fault(machine, FAULT_DIVIDE_BY_ZERO, 0);
	}
}

enum machine_outcome machine_step(struct machine *machine, uint64_t *registers, uint32_t index)
{
	const struct operation *instruction = &machine->routine->code[index];

	/* Translated code comes here mostly for these, which need not pay for execute()'s frame. */
	if (instruction->opcode == OP_LOAD_VARIABLE)
		A = variable_load(machine, instruction, registers);
	else if (instruction->opcode == OP_STORE_VARIABLE)
		variable_store(machine, instruction, registers);
	else if (instruction->opcode == OP_AGGREGATE)
		aggregate_execute(machine, instruction, registers);
	else if (instruction->opcode == OP_CALL)
		A = subroutine_call(machine, instruction, registers);
	else
		execute(machine, instruction, registers);
	if (machine->has_faulted) {
		machine->fault.offset = index;
		return MACHINE_FAULTED;
	}
	if (instruction->opcode == OP_SPECULATE && !speculation_is_active(machine, A))
		return MACHINE_DONE;
	return MACHINE_GOES_ON;
}

static uint32_t first_to_run(const struct routine *routine, enum machine_extent extent)
{
	uint32_t first = 0;

	while (extent == RUN_BODY && routine->code[first].opcode != OP_BODY)
		first++;
	return first;
}

static enum machine_outcome interpret(struct machine *machine, enum machine_extent extent)
{
	uint64_t registers[REGISTER_COUNT];
	uint32_t next = first_to_run(machine->routine, extent);
	enum machine_outcome outcome = MACHINE_GOES_ON;

	while (outcome == MACHINE_GOES_ON) {
		uint32_t index = next++;
		const struct operation *instruction = &machine->routine->code[index];

		switch (instruction->opcode) {
		case OP_END:
			return MACHINE_DONE;
		case OP_BODY:
			if (extent == RUN_PREDICATE)
				return MACHINE_AT_BODY;
			break;
		case OP_JUMP:
			next = I;
			break;
		case OP_JUMP_IF:
			next = A ? I : next;
			break;
		case OP_JUMP_UNLESS:
			next = A ? next : I;
			break;
		default:
			outcome = machine_step(machine, registers, index);
		}
	}
	return outcome;
}

static void begin_clause(struct machine *machine, const struct routine *routine)
{
	machine->routine = routine;
	machine->temporaries_used = machine->record_size = 0;
	machine->scratch_used = machine->scratch_kept;
	machine->has_faulted = false;
}

static enum machine_outcome end_clause(struct machine *machine, enum machine_outcome outcome)
{
	if (outcome == MACHINE_DONE && machine->record_size)
		record_emit(machine);
	return outcome;
}

enum machine_outcome machine_run(struct machine *machine, const struct routine *routine,
				 enum machine_extent extent)
{
	begin_clause(machine, routine);
	if (extent != RUN_BODY)
		machine->timestamp = 0;
	return end_clause(machine, interpret(machine, extent));
}

enum machine_outcome machine_run_translation(struct machine *machine, const struct routine *routine,
					     machine_translation *translation)
{
	uint64_t registers[REGISTER_COUNT];

	begin_clause(machine, routine);
	machine->timestamp = 0;
	return end_clause(machine, translation(machine, registers));
}
