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
#include "dlang/runtime/subroutine.h"
#include "dlang/runtime/variable.h"

static void settle_speculation(struct machine *machine, uint64_t id, bool commits)
{
	if (!machine->operations->settle_speculation(machine, id, commits))
		machine_fault(machine, FAULT_ILLEGAL_OPERATION, id);
}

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

static enum machine_outcome finish(struct machine *machine)
{
	if (machine->record_size)
		record_emit(machine);
	return MACHINE_DONE;
}

static void begin_clause(struct machine *machine, const struct routine *routine)
{
	machine->routine = routine;
	machine->temporaries_used = machine->record_size = 0;
	machine->scratch_used = machine->scratch_kept;
	machine->has_faulted = false;
}

/* The names that bytecode.h uses. */
#define A registers[instruction->a]
#define B registers[instruction->b]
#define C registers[instruction->c]
#define I ((int64_t)instruction->immediate)

/* All but the commonest instructions, which machine_run() does itself. */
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
	case OP_LOAD_VARIABLE:
		A = variable_load(machine, instruction, registers);
		break;
	case OP_STORE_VARIABLE:
		variable_store(machine, instruction, registers);
		break;
	case OP_VARIABLE_ADDRESS:
		A = variable_address(machine, instruction, registers);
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
	case OP_CALL:
		A = subroutine_call(machine, instruction, registers);
		break;
	case OP_LOCATE:
		A = locate(machine, I, B, C);
		break;
	case OP_RECORD:
		record_action(machine, instruction, registers);
		break;
	case OP_EXIT:
		record_begin(machine);
		machine->operations->exit(machine, (int)A);
		break;
	case OP_COMMIT:
	case OP_DISCARD:
		settle_speculation(machine, A, instruction->opcode == OP_COMMIT);
		break;
	case OP_INTERVENE:
		intervene(machine, I, A);
		break;
	default:
		if (!arithmetic_apply(instruction->opcode, B, C, I, &A))
			machine_fault(machine, FAULT_DIVIDE_BY_ZERO, 0);
	}
}

static const struct operation *first_to_run(const struct routine *routine,
					    enum machine_extent extent)
{
	const struct operation *first = routine->code;

	while (extent == RUN_BODY && first->opcode != OP_BODY)
		first++;
	return first + (first->opcode == OP_BODY && extent != RUN_PREDICATE);
}

/* Each piece below ends in a jump of its own, which a CPU predicts better than one for all. */
#define GO_TO(operation) goto *pieces[(instruction = (operation))->opcode]
#define GO_ON() GO_TO(instruction + 1)

#pragma GCC diagnostic ignored "-Woverride-init"

enum machine_outcome machine_run(struct machine *machine, const struct routine *routine,
				 enum machine_extent extent)
{
	/* clang-format off */
	static const void *const pieces[] = {
		[0 ... OPCODE_COUNT] = &&other,
		[OP_END] = &&end,
		[OP_BODY] = &&body,
		[OP_JUMP] = &&jump,
		[OP_JUMP_IF] = &&jump_if,
		[OP_JUMP_UNLESS] = &&jump_unless,
		[OP_INTEGER] = &&integer,
		[OP_SUBTRACT] = &&subtract,
		[OP_EQUAL] = &&equal,
		[OP_FACT] = &&fact,
		[OP_TIMESTAMP] = &&timestamp,
		[OP_LOAD_VARIABLE] = &&load_variable,
		[OP_STORE_VARIABLE] = &&store_variable,
		[OP_AGGREGATE] = &&aggregate,
		[OP_SPECULATE] = &&speculate,
	};
	/* clang-format on */
	uint64_t registers[REGISTER_COUNT], *word;
	const struct variable *variables = machine->image->variables;
	const struct operation *instruction;

	begin_clause(machine, routine);
	if (extent != RUN_BODY)
		machine->timestamp = 0;
	GO_TO(first_to_run(routine, extent));
end:
	return finish(machine);
body:
	if (extent == RUN_PREDICATE)
		return MACHINE_AT_BODY;
	GO_ON();
jump_if:
	if (!A)
		GO_ON();
jump:
	GO_TO(routine->code + I);
jump_unless:
	if (A)
		GO_ON();
	GO_TO(routine->code + I);
integer:
	A = I;
	GO_ON();
subtract:
	A = B - C;
	GO_ON();
equal:
	A = B == C;
	GO_ON();
fact:
	A = machine_fact(machine, I, B);
	if (!machine->firing->argument_fault)
		GO_ON();
	machine_fault(machine, machine->firing->argument_fault, A);
	machine->firing->argument_fault = FAULT_UNKNOWN;
	goto faulted;
timestamp:
	A = machine_fact(machine, FACT_TIMESTAMP, 0);
	GO_ON();
load_variable:
	if (!(word = variable_word(machine, &variables[I])))
		goto other;
	A = *word;
	GO_ON();
store_variable:
	if (!(word = variable_word(machine, &variables[I])))
		goto other;
	*word = A;
	GO_ON();
aggregate:
	aggregate_execute(machine, instruction, registers);
	if (!machine->has_faulted)
		GO_ON();
	goto faulted;
speculate:
	record_divert(machine, A);
	if (!machine->operations->speculation_is_active(machine, A))
		goto end;
	GO_ON();
other:
	execute(machine, instruction, registers);
	if (!machine->has_faulted)
		GO_ON();
faulted:
	machine->fault.offset = instruction - routine->code;
	return MACHINE_FAULTED;
}
