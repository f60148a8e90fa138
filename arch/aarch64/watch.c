#include "arch/watch.h"

#include <string.h>

#include "arch/aarch64/encoding.h"

const bool watchpoint_traps_before_access = true;

/* The manual's group "loads and stores". */
bool instruction_accesses_memory(const struct instruction *instruction)
{
	return bit(code_of(instruction), 27) && !bit(code_of(instruction), 25);
}

static uint64_t value_or_zero(const struct registers *registers, int number)
{
	return number == ZERO_OR_SP ? 0 : registers->words[number];
}

/* stxr Ws, Rt, [Rn] and stxp Ws, Rt, Rt2, [Rn], where Ws gets 0 for success. */
bool instruction_force_store(const struct instruction *instruction, struct registers *registers,
			     const struct memory_access *memory)
{
	uint32_t code = code_of(instruction);
	size_t size = (size_t)1 << field(code, 30, 2);
	uint64_t first = value_or_zero(registers, field_d(code));
	uint64_t second = value_or_zero(registers, field_t2(code));
	uint8_t bytes[2 * sizeof first];

	memcpy(bytes, &first, size);
	memcpy(bytes + size, &second, size);
	if (!memory->write(memory->context, registers->words[field_n(code)], bytes,
			   bit(code, 21) ? 2 * size : size))
		return false;
	if (field_m(code) != ZERO_OR_SP)
		registers->words[field_m(code)] = 0;
	registers->words[WORD_PC] += INSTRUCTION_SIZE;
	return true;
}
