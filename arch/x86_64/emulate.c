/*
 * Instructions done in the tracer: all branches, and what prologues do to registers and the stack.
 *
 * Other loads and stores are left to the CPU, because a copy made by the kernel need not be atomic
 * and other threads may be watching.
 */
#include "arch/x86_64/encoding.h"
#include "base/bits.h"

/* The instruction works on a copy of the registers, which is kept only if all goes well. */
struct emulator {
	const struct instruction *instruction;
	struct encoding encoding;
	struct registers registers;
	const struct memory_access *memory; /* NULL to fail rather than use it */
};

static uint64_t *word(struct emulator *emulator, enum word index)
{
	return &emulator->registers.words[index];
}

static uint64_t *general(struct emulator *emulator, int number)
{
	return word(emulator, word_of_register[number]);
}

static bool load(const struct emulator *emulator, uint64_t address, uint64_t *out)
{
	return emulator->memory &&
	       emulator->memory->read(emulator->memory->context, address, out, sizeof *out);
}

static bool push(struct emulator *emulator, uint64_t value)
{
	uint64_t top = *general(emulator, RSP) -= sizeof value;

	return emulator->memory &&
	       emulator->memory->write(emulator->memory->context, top, &value, sizeof value);
}

static bool pop(struct emulator *emulator, uint64_t *out)
{
	uint64_t top = *general(emulator, RSP);

	*general(emulator, RSP) += sizeof *out;
	return load(emulator, top, out);
}

static uint64_t address_sized(const struct emulator *emulator, uint64_t value)
{
	return emulator->encoding.prefixes & PREFIX_ADDRESS_SIZE ? (uint32_t)value : value;
}

static uint64_t effective_address(struct emulator *emulator)
{
	const struct encoding *encoding = &emulator->encoding;
	uint64_t address = (uint64_t)encoding->displacement;

	if (encoding->is_rip_relative)
		address += emulator->instruction->address + encoding->size;
	if (encoding->base != NO_REGISTER)
		address += *general(emulator, encoding->base);
	if (encoding->index != NO_REGISTER)
		address += *general(emulator, encoding->index) * encoding->scale;
	return address_sized(emulator, address);
}

/* --- Branches --- */

static bool read_branch_operand(struct emulator *emulator, uint64_t *out)
{
	uint64_t segment = 0;

	if (!emulator->encoding.in_memory) {
		*out = *general(emulator, emulator->encoding.rm);
		return true;
	}
	if (emulator->encoding.prefixes & (PREFIX_FS | PREFIX_GS))
		segment = *word(emulator, emulator->encoding.prefixes & PREFIX_FS ? WORD_FS_BASE
										  : WORD_GS_BASE);
	return load(emulator, segment + effective_address(emulator), out);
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

static bool count_down(struct emulator *emulator)
{
	uint64_t *counter = general(emulator, RCX);

	*counter = address_sized(emulator, *counter - 1);
	return *counter != 0;
}

static bool take_conditional_jump(struct emulator *emulator)
{
	uint64_t flags = *word(emulator, WORD_FLAGS);

	switch (emulator->encoding.opcode) {
	case 0xe0: /* loopne */
		return count_down(emulator) && !(flags & FLAG_ZERO);
	case 0xe1: /* loope */
		return count_down(emulator) && flags & FLAG_ZERO;
	case 0xe2: /* loop */
		return count_down(emulator);
	case 0xe3: /* jrcxz */
		return address_sized(emulator, *general(emulator, RCX)) == 0;
	case 0xc7: /* xbegin: a transaction may always abort, and need give no reason */
		*general(emulator, RAX) = 0;
		return true;
	default:
		return condition_holds(emulator->encoding.opcode % 16, flags);
	}
}

/* Moves the pc, and does all else but push the return address of a call. */
static bool transfer_control(struct emulator *emulator)
{
	const struct instruction *instruction = emulator->instruction;
	uint64_t *pc = word(emulator, WORD_RIP);

	if (instruction->flow == FLOW_RETURN) {
		bool popped = pop(emulator, pc);

		*general(emulator, RSP) += (uint16_t)emulator->encoding.immediate;
		return popped;
	}
	if (instruction->indirect)
		return read_branch_operand(emulator, pc);
	if (!instruction->conditional || take_conditional_jump(emulator))
		*pc = instruction->target;
	return true;
}

static bool emulate_branch(struct emulator *emulator)
{
	enum { ADDRESS_BITS = 48 };
	uint64_t *pc = word(emulator, WORD_RIP);
	uint64_t next = *pc;

	/* On some CPUs a repeat prefix changes the condition of a loop. */
	if (emulator->encoding.opcode >= 0xe0 && emulator->encoding.opcode <= 0xe1 &&
	    emulator->encoding.prefixes & (PREFIX_REPEAT | PREFIX_REPEAT_UNEQUAL))
		return false;

	/* A branch to an impossible address faults where it stands, not where it leads. */
	if (!transfer_control(emulator) || sign_extend(*pc, ADDRESS_BITS) != *pc)
		return false;
	return emulator->instruction->flow != FLOW_CALL || push(emulator, next);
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

static uint64_t calculate(struct emulator *emulator, enum arithmetic operation, uint64_t a,
			  uint64_t b)
{
	const uint64_t all_flags =
		FLAG_CARRY | FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW;
	unsigned width = 8 * encoding_operand_size(&emulator->encoding);
	uint64_t *flags = word(emulator, WORD_FLAGS);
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

static bool emulate_arithmetic(struct emulator *emulator)
{
	struct arithmetic_form form;

	if (!encoding_arithmetic(&emulator->encoding, &form))
		return false;

	uint64_t *destination = general(emulator, form.destination);
	uint64_t source = form.source == NO_REGISTER ? (uint64_t)emulator->encoding.immediate
						     : *general(emulator, form.source);
	uint64_t result = calculate(emulator, form.operation, *destination, source);

	if (form.operation != ALU_CMP)
		*destination = result;
	return true;
}

/* --- Moves --- */

static bool assign(struct emulator *emulator, int number, uint64_t value)
{
	*general(emulator, number) =
		extend_bytes(value, encoding_operand_size(&emulator->encoding));
	return true;
}

static bool emulate_between_registers(struct emulator *emulator)
{
	const struct encoding *encoding = &emulator->encoding;
	uint64_t reg = *general(emulator, encoding->reg);
	uint64_t rm = *general(emulator, encoding->rm);

	switch (encoding->opcode) {
	case 0x63: /* movslq */
		return assign(emulator, encoding->reg, sign_extend(rm, 32));
	case 0x85: /* test */
		calculate(emulator, ALU_AND, rm, reg);
		return true;
	case 0x89:
		return assign(emulator, encoding->rm, reg);
	case 0x8b:
		return assign(emulator, encoding->reg, rm);
	case 0xc7:
		return assign(emulator, encoding->rm, (uint64_t)encoding->immediate);
	case MAP_0F + 0x1e: /* endbr64 and endbr32 */
		return encoding->extension == 7;
	default:
		return emulate_arithmetic(emulator);
	}
}

enum { PUSHF = 0x9c, FLAGS_NOT_PUSHED = 3 << 16 /* resume, and virtual 8086 */ };

static bool emulate_onward(struct emulator *emulator)
{
	const struct encoding *encoding = &emulator->encoding;
	int number = encoding_opcode_register(encoding);

	switch (encoding->opcode) {
	case 0x50 ... 0x57:
		return push(emulator, *general(emulator, number));
	case 0x58 ... 0x5f:
		return pop(emulator, general(emulator, number));
	case 0x68:
	case 0x6a:
		return push(emulator, (uint64_t)encoding->immediate);
	case PUSHF:
		return push(emulator, *word(emulator, WORD_FLAGS) & ~(uint64_t)FLAGS_NOT_PUSHED);
	case 0x8d: /* lea */
		return encoding->in_memory &&
		       assign(emulator, encoding->reg, effective_address(emulator));
	case 0xb8 ... 0xbf:
		return assign(emulator, number, (uint64_t)encoding->immediate);
	default:
		return encoding->rm == NO_REGISTER ? emulate_arithmetic(emulator)
						   : emulate_between_registers(emulator);
	}
}

static struct emulator machine_for(const struct instruction *instruction,
				   const struct registers *registers,
				   const struct memory_access *memory)
{
	struct emulator emulator = { instruction, encoding_of(instruction), *registers, memory };

	*word(&emulator, WORD_RIP) = instruction->address + instruction->size;
	return emulator;
}

static bool is_branch(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP ||
	       instruction->flow == FLOW_RETURN;
}

static bool run(struct emulator *emulator)
{
	const struct instruction *instruction = emulator->instruction;

	/* On any of these, a lock prefix is an invalid opcode. */
	if (emulator->encoding.prefixes & PREFIX_LOCK)
		return false;
	if (instruction->flow == FLOW_ONWARD && instruction->role == ROLE_PADDING)
		return true;
	if (encoding_operand_size(&emulator->encoding) == 2)
		return false;
	return is_branch(instruction) ? emulate_branch(emulator) : emulate_onward(emulator);
}

bool instruction_destination(const struct instruction *instruction,
			     const struct registers *registers, const struct memory_access *memory,
			     uint64_t *out)
{
	struct emulator emulator = machine_for(instruction, registers, memory);

	if (is_branch(instruction) && !transfer_control(&emulator))
		return false;
	*out = *word(&emulator, WORD_RIP);
	return true;
}

bool instruction_emulate(const struct instruction *instruction, struct registers *registers,
			 const struct memory_access *memory)
{
	struct emulator emulator = machine_for(instruction, registers, memory);

	if (!run(&emulator))
		return false;
	*registers = emulator.registers;
	return true;
}

/*
 * Reaching the thread's memory costs a system call, which a slot does not. But a thread may be
 * stepped out of its slot, and pushf would then save the flag that makes it step.
 */
bool instruction_is_best_emulated(const struct instruction *instruction)
{
	struct emulator trial = machine_for(instruction, &(struct registers){ 0 }, NULL);

	return instruction->flow == FLOW_CALL || trial.encoding.opcode == PUSHF || run(&trial);
}
