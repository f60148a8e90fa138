/*
 * Instructions done in the tracer: those that depend on the pc, and the commonest in prologues.
 *
 * Other loads and stores are left to the CPU, because a copy made by the kernel need not be atomic
 * and other threads may be watching.
 */
#include <stdlib.h>

#include "arch/aarch64/encoding.h"

enum { FLAG_OVERFLOW = 28, FLAG_CARRY, FLAG_ZERO, FLAG_NEGATIVE }; /* bits of pstate */

static uint64_t value_or_zero(const struct registers *registers, int number)
{
	return number == ZERO_OR_SP ? 0 : registers->words[number];
}

static void assign(struct registers *registers, uint32_t code, uint64_t value)
{
	if (field_d(code) != ZERO_OR_SP)
		registers->words[field_d(code)] = value;
}

/* Conditions come in pairs, the odd one being the opposite, except in the last. */
static bool condition_holds(unsigned condition, uint32_t state)
{
	bool at_least = bit(state, FLAG_NEGATIVE) == bit(state, FLAG_OVERFLOW);
	bool zero = bit(state, FLAG_ZERO);
	const bool even_conditions[] = {
		zero,
		bit(state, FLAG_CARRY),
		bit(state, FLAG_NEGATIVE),
		bit(state, FLAG_OVERFLOW),
		bit(state, FLAG_CARRY) && !zero,
		at_least,
		at_least && !zero,
	};

	return condition / 2 == COUNT_OF(even_conditions) ||
	       even_conditions[condition / 2] != condition % 2;
}

static bool is_taken(uint32_t code, const struct registers *registers)
{
	uint64_t value = value_or_zero(registers, field_d(code));

	switch (form_of(code)) {
	case FORM_BRANCH_CONDITION:
		return condition_holds(field(code, 0, 4), (uint32_t)registers->words[WORD_PSTATE]);
	case FORM_BRANCH_ZERO:
		return (extend_bytes(value, operand_size(code)) != 0) == bit(code, 24);
	case FORM_BRANCH_BIT:
		return (value >> (32 * bit(code, 31) + field(code, 19, 5)) & 1) == bit(code, 24);
	default:
		return true;
	}
}

static uint64_t next_pc(const struct instruction *instruction, const struct registers *registers)
{
	uint32_t code = code_of(instruction);

	if (instruction->flow == FLOW_RETURN && is_authenticated_branch(code))
		return pointer_without_signature(registers->words[WORD_LINK]);
	if (instruction->flow == FLOW_RETURN || instruction->indirect) {
		uint64_t pointer = value_or_zero(registers, field_n(code));

		return is_authenticated_branch(code) ? pointer_without_signature(pointer) : pointer;
	}
	if ((instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL) &&
	    is_taken(code, registers))
		return instruction->target;
	return instruction->address + INSTRUCTION_SIZE;
}

bool instruction_destination(const struct instruction *instruction,
			     const struct registers *registers,
			     UNUSED const struct memory_access *memory, uint64_t *out)
{
	*out = next_pc(instruction, registers);
	return true;
}

static bool load_literal(const struct instruction *instruction, struct registers *registers,
			 const struct memory_access *memory)
{
	uint32_t code = code_of(instruction);
	int size = literal_size(code);
	uint64_t value = 0;

	if (is_vector(code))
		return false;
	if (size == 0)
		return true;
	if (!memory || !memory->read(memory->context, instruction->mention, &value, abs(size)))
		return false;
	assign(registers, code, extend_bytes(value, size));
	return true;
}

/* stp x29, x30, [sp, #-16]! */
static bool push_pair(uint32_t code, struct registers *registers,
		      const struct memory_access *memory)
{
	const uint32_t mask = 0xffc003e0, pattern = 0xa98003e0;
	uint64_t top = registers->words[WORD_SP] + pair_offset(code);
	uint64_t pair[] = { value_or_zero(registers, field_d(code)),
			    value_or_zero(registers, field_t2(code)) };

	if ((code & mask) != pattern || registers->words[WORD_SP] % sizeof pair != 0 || !memory ||
	    !memory->write(memory->context, top, pair, sizeof pair))
		return false;
	registers->words[WORD_SP] = top;
	return true;
}

static bool add_immediate(uint32_t code, struct registers *registers)
{
	bool sets_flags = bit(code, 29);

	if (!sets_flags)
		registers->words[field_d(code)] =
			extend_bytes(registers->words[field_n(code)] + added_immediate(code),
				     operand_size(code));
	return !sets_flags;
}

static bool move_wide(uint32_t code, struct registers *registers)
{
	uint64_t value = moved_wide(code, value_or_zero(registers, field_d(code)));
	bool is_valid = field(code, 29, 2) != 1 && (bit(code, 31) || !bit(code, 22));

	if (is_valid)
		assign(registers, code, extend_bytes(value, operand_size(code)));
	return is_valid;
}

/* All but moving the pc. Without `memory`, what needs it fails. */
static bool perform(const struct instruction *instruction, struct registers *registers,
		    const struct memory_access *memory)
{
	uint32_t code = code_of(instruction);

	switch (form_of(code)) {
	case FORM_BRANCH ... FORM_BRANCH_REGISTER:
		if (instruction->flow == FLOW_CALL)
			registers->words[WORD_LINK] = instruction->address + INSTRUCTION_SIZE;
		return instruction->flow != FLOW_HALT;
	case FORM_NOP:
	case FORM_LANDING_PAD:
		return true;
	case FORM_ADDRESS:
		assign(registers, code, relative_address(code, instruction->address));
		return true;
	case FORM_MOVE_REGISTER:
		assign(registers, code,
		       extend_bytes(value_or_zero(registers, field_m(code)), operand_size(code)));
		return true;
	case FORM_MOVE_WIDE:
		return move_wide(code, registers);
	case FORM_ADD_IMMEDIATE:
		return add_immediate(code, registers);
	case FORM_LOAD_LITERAL:
		return load_literal(instruction, registers, memory);
	case FORM_PAIR:
		return push_pair(code, registers, memory);
	default:
		return false;
	}
}

bool instruction_emulate(const struct instruction *instruction, struct registers *registers,
			 const struct memory_access *memory)
{
	uint64_t pc = next_pc(instruction, registers);

	if (!perform(instruction, registers, memory))
		return false;
	registers_set_pc(registers, pc);
	return true;
}

/* We can strip a signature but not check it, so the CPU gets those that it can run in a slot. */
bool instruction_is_best_emulated(const struct instruction *instruction)
{
	uint32_t code = code_of(instruction);

	if (form_of(code) == FORM_BRANCH_REGISTER && is_authenticated_branch(code))
		return instruction->flow == FLOW_CALL;
	if (form_of(code) == FORM_LOAD_LITERAL)
		/* -mcmodel=tiny loads variables so, which a copy would freeze. */
		return !is_vector(code);
	return perform(instruction, &(struct registers){ 0 }, NULL);
}
