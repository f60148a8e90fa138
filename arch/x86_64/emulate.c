/*
 * Instructions done in the tracer: all branches, and what prologues do to registers and the stack.
 *
 * Other loads and stores are left to the CPU, because a copy made by the kernel need not be atomic
 * and other threads may be watching.
 */
#include "arch/x86_64/encoding.h"
#include "base/bits.h"

/* The instruction works on a copy of the registers, which is kept only if all goes well. */
struct machine {
	const struct instruction *instruction;
	struct encoding encoding;
	struct registers registers;
	const struct memory_access *memory; /* NULL to fail rather than use it */
};

static uint64_t *word(struct machine *machine, enum word index)
{
	return &machine->registers.words[index];
}

static uint64_t *general(struct machine *machine, int number)
{
	return word(machine, word_of_register[number]);
}

static bool load(const struct machine *machine, uint64_t address, uint64_t *out)
{
	return machine->memory &&
	       machine->memory->read(machine->memory->context, address, out, sizeof *out);
}

static bool push(struct machine *machine, uint64_t value)
{
	uint64_t top = *general(machine, RSP) -= sizeof value;

	return machine->memory &&
	       machine->memory->write(machine->memory->context, top, &value, sizeof value);
}

static bool pop(struct machine *machine, uint64_t *out)
{
	uint64_t top = *general(machine, RSP);

	*general(machine, RSP) += sizeof *out;
	return load(machine, top, out);
}

static uint64_t address_sized(const struct machine *machine, uint64_t value)
{
	return machine->encoding.prefixes & PREFIX_ADDRESS_SIZE ? (uint32_t)value : value;
}

static uint64_t effective_address(struct machine *machine)
{
	const struct encoding *encoding = &machine->encoding;
	uint64_t address = (uint64_t)encoding->displacement;

	if (encoding->is_rip_relative)
		address += machine->instruction->address + encoding->size;
	if (encoding->base != NO_REGISTER)
		address += *general(machine, encoding->base);
	if (encoding->index != NO_REGISTER)
		address += *general(machine, encoding->index) * encoding->scale;
	return address_sized(machine, address);
}

/* --- Branches --- */

static bool read_branch_operand(struct machine *machine, uint64_t *out)
{
	uint64_t segment = 0;

	if (!machine->encoding.in_memory) {
		*out = *general(machine, machine->encoding.rm);
		return true;
	}
	if (machine->encoding.prefixes & (PREFIX_FS | PREFIX_GS))
		segment = *word(machine, machine->encoding.prefixes & PREFIX_FS ? WORD_FS_BASE
										: WORD_GS_BASE);
	return load(machine, segment + effective_address(machine), out);
}

/* Conditions come in pairs, the odd one being the opposite. */
static bool condition_holds(unsigned condition, uint64_t flags)
{
	bool less = !(flags & FLAG_SIGN) != !(flags & FLAG_OVERFLOW);
	const bool even_conditions[] = {
		flags & FLAG_OVERFLOW,
		flags & FLAG_CARRY,
		flags & FLAG_ZERO,
		flags & (FLAG_CARRY | FLAG_ZERO),
		flags & FLAG_SIGN,
		flags & FLAG_PARITY,
		less,
		less || flags & FLAG_ZERO,
	};

	return even_conditions[condition / 2] != condition % 2;
}

static bool count_down(struct machine *machine)
{
	uint64_t *counter = general(machine, RCX);

	*counter = address_sized(machine, *counter - 1);
	return *counter != 0;
}

static bool take_conditional_jump(struct machine *machine)
{
	uint64_t flags = *word(machine, WORD_FLAGS);

	switch (machine->encoding.opcode) {
	case 0xe0: /* loopne */
		return count_down(machine) && !(flags & FLAG_ZERO);
	case 0xe1: /* loope */
		return count_down(machine) && flags & FLAG_ZERO;
	case 0xe2: /* loop */
		return count_down(machine);
	case 0xe3: /* jrcxz */
		return address_sized(machine, *general(machine, RCX)) == 0;
	case 0xc7: /* xbegin: a transaction may always abort, and need give no reason */
		*general(machine, RAX) = 0;
		return true;
	default:
		return condition_holds(machine->encoding.opcode % 16, flags);
	}
}

/* Moves the pc, and does all else but push the return address of a call. */
static bool transfer_control(struct machine *machine)
{
	const struct instruction *instruction = machine->instruction;
	uint64_t *pc = word(machine, WORD_RIP);

	if (instruction->flow == FLOW_RETURN) {
		bool popped = pop(machine, pc);

		*general(machine, RSP) += (uint16_t)machine->encoding.immediate;
		return popped;
	}
	if (instruction->indirect)
		return read_branch_operand(machine, pc);
	if (!instruction->conditional || take_conditional_jump(machine))
		*pc = instruction->target;
	return true;
}

static bool emulate_branch(struct machine *machine)
{
	enum { ADDRESS_BITS = 48 };
	uint64_t *pc = word(machine, WORD_RIP);
	uint64_t next = *pc;

	/* On some CPUs a repeat prefix changes the condition of a loop. */
	if (machine->encoding.opcode >= 0xe0 && machine->encoding.opcode <= 0xe1 &&
	    machine->encoding.prefixes & (PREFIX_REPEAT | PREFIX_REPEAT_UNEQUAL))
		return false;

	/* A branch to an impossible address faults where it stands, not where it leads. */
	if (!transfer_control(machine) || sign_extend(*pc, ADDRESS_BITS) != *pc)
		return false;
	return machine->instruction->flow != FLOW_CALL || push(machine, next);
}

/* --- Arithmetic --- */

static uint64_t result_flags(uint64_t result, uint64_t sign_bit)
{
	return (result == 0 ? FLAG_ZERO : 0) | (result & sign_bit ? FLAG_SIGN : 0) |
	       (__builtin_parity(result & 0xff) ? 0 : FLAG_PARITY);
}

/* Each bit of `carries` is the carry, or the borrow, out of that position. */
static uint64_t carry_flags(uint64_t carries, uint64_t sign_bit)
{
	return (carries & sign_bit ? FLAG_CARRY : 0) | (carries & 8 ? FLAG_ADJUST : 0) |
	       ((carries ^ carries << 1) & sign_bit ? FLAG_OVERFLOW : 0);
}

static uint64_t calculate(struct machine *machine, enum arithmetic operation, uint64_t a,
			  uint64_t b)
{
	const uint64_t all_flags =
		FLAG_CARRY | FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW;
	unsigned width = 8 * encoding_operand_size(&machine->encoding);
	uint64_t *flags = word(machine, WORD_FLAGS);
	uint64_t carry = (operation == ALU_ADC || operation == ALU_SBB) && *flags & FLAG_CARRY;
	uint64_t carries = 0;
	uint64_t result;

	if (operation == ALU_ADD || operation == ALU_ADC) {
		result = a + b + carry;
		carries = (a & b) | ((a | b) & ~result);
	} else if (operation == ALU_AND) {
		result = a & b;
	} else if (operation == ALU_OR) {
		result = a | b;
	} else if (operation == ALU_XOR) {
		result = a ^ b;
	} else {
		result = a - b - carry;
		carries = (~a & b) | ((~a | b) & result);
	}

	uint64_t sign_bit = UINT64_C(1) << (width - 1);
	result = zero_extend(result, width);
	*flags = (*flags & ~all_flags) | result_flags(result, sign_bit) |
		 carry_flags(carries, sign_bit);
	return result;
}

static bool emulate_arithmetic(struct machine *machine)
{
	struct arithmetic_form form;

	if (!encoding_arithmetic(&machine->encoding, &form))
		return false;

	uint64_t *destination = general(machine, form.destination);
	uint64_t source = form.source == NO_REGISTER ? (uint64_t)machine->encoding.immediate
						     : *general(machine, form.source);
	uint64_t result = calculate(machine, form.operation, *destination, source);

	if (form.operation != ALU_CMP)
		*destination = result;
	return true;
}

/* --- Moves --- */

static bool assign(struct machine *machine, int number, uint64_t value)
{
	*general(machine, number) = extend_bytes(value, encoding_operand_size(&machine->encoding));
	return true;
}

static bool emulate_between_registers(struct machine *machine)
{
	const struct encoding *encoding = &machine->encoding;
	uint64_t reg = *general(machine, encoding->reg);
	uint64_t rm = *general(machine, encoding->rm);

	switch (encoding->opcode) {
	case 0x63: /* movslq */
		return assign(machine, encoding->reg, sign_extend(rm, 32));
	case 0x85: /* test */
		calculate(machine, ALU_AND, rm, reg);
		return true;
	case 0x89:
		return assign(machine, encoding->rm, reg);
	case 0x8b:
		return assign(machine, encoding->reg, rm);
	case 0xc7:
		return assign(machine, encoding->rm, (uint64_t)encoding->immediate);
	case MAP_0F + 0x1e: /* endbr64 and endbr32 */
		return encoding->extension == 7;
	default:
		return emulate_arithmetic(machine);
	}
}

enum { PUSHF = 0x9c, FLAGS_NOT_PUSHED = 3 << 16 /* resume, and virtual 8086 */ };

static bool emulate_onward(struct machine *machine)
{
	const struct encoding *encoding = &machine->encoding;
	int number = encoding_opcode_register(encoding);

	switch (encoding->opcode) {
	case 0x50 ... 0x57:
		return push(machine, *general(machine, number));
	case 0x58 ... 0x5f:
		return pop(machine, general(machine, number));
	case 0x68:
	case 0x6a:
		return push(machine, (uint64_t)encoding->immediate);
	case PUSHF:
		return push(machine, *word(machine, WORD_FLAGS) & ~(uint64_t)FLAGS_NOT_PUSHED);
	case 0x8d: /* lea */
		return encoding->in_memory &&
		       assign(machine, encoding->reg, effective_address(machine));
	case 0xb8 ... 0xbf:
		return assign(machine, number, (uint64_t)encoding->immediate);
	default:
		return encoding->rm == NO_REGISTER ? emulate_arithmetic(machine)
						   : emulate_between_registers(machine);
	}
}

static struct machine machine_for(const struct instruction *instruction,
				  const struct registers *registers,
				  const struct memory_access *memory)
{
	struct machine machine = { instruction, encoding_of(instruction), *registers, memory };

	*word(&machine, WORD_RIP) = instruction->address + instruction->size;
	return machine;
}

static bool is_branch(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP ||
	       instruction->flow == FLOW_RETURN;
}

static bool run(struct machine *machine)
{
	const struct instruction *instruction = machine->instruction;

	/* On any of these, a lock prefix is an invalid opcode. */
	if (machine->encoding.prefixes & PREFIX_LOCK)
		return false;
	if (instruction->flow == FLOW_ONWARD && instruction->role == ROLE_PADDING)
		return true;
	if (encoding_operand_size(&machine->encoding) == 2)
		return false;
	return is_branch(instruction) ? emulate_branch(machine) : emulate_onward(machine);
}

bool instruction_destination(const struct instruction *instruction,
			     const struct registers *registers, const struct memory_access *memory,
			     uint64_t *out)
{
	struct machine machine = machine_for(instruction, registers, memory);

	if (is_branch(instruction) && !transfer_control(&machine))
		return false;
	*out = *word(&machine, WORD_RIP);
	return true;
}

bool instruction_emulate(const struct instruction *instruction, struct registers *registers,
			 const struct memory_access *memory)
{
	struct machine machine = machine_for(instruction, registers, memory);

	if (!run(&machine))
		return false;
	*registers = machine.registers;
	return true;
}

/*
 * Reaching the thread's memory costs a system call, which a slot does not. But a thread may be
 * stepped out of its slot, and pushf would then save the flag that makes it step.
 */
bool instruction_is_best_emulated(const struct instruction *instruction)
{
	struct machine trial = machine_for(instruction, &(struct registers){ 0 }, NULL);

	return instruction->flow == FLOW_CALL || trial.encoding.opcode == PUSHF || run(&trial);
}
