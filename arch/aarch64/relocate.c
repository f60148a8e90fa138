/*
 * A slot holds the instruction and a branch back. A literal load reaches only a megabyte, so it
 * takes its literal along, which is a constant among the code:
 *
 *	ldr q0, 1f;  b back;  (8 bytes unused)  1: the literal
 */
#include <stdlib.h>
#include <string.h>

#include "arch/aarch64/encoding.h"

enum { BRANCH = 0x14000000, BRANCH_BITS = 26, LITERAL_OFFSET = 16, LITERAL_FIELD = 0x7ffff << 5 };

static bool take_literal(const struct instruction *instruction, const struct memory_access *memory,
			 uint32_t *code, struct relocation *out)
{
	size_t size = (size_t)abs(literal_size(*code));

	*code = (*code & ~(uint32_t)LITERAL_FIELD) | LITERAL_OFFSET / INSTRUCTION_SIZE << 5;
	out->size = LITERAL_OFFSET + size;
	return memory->read(memory->context, instruction->mention, out->bytes + LITERAL_OFFSET,
			    size);
}

bool instruction_relocate(const struct instruction *instruction, uint64_t slot_address,
			  const struct memory_access *memory, struct relocation *out)
{
	uint64_t words_back =
		(uint64_t)((int64_t)(instruction->address - slot_address) / INSTRUCTION_SIZE);
	uint32_t codes[] = { code_of(instruction), BRANCH | zero_extend(words_back, BRANCH_BITS) };
	enum encoding_form form = form_of(codes[0]);

	if (instruction->flow == FLOW_CALL || form == FORM_ADDRESS ||
	    (instruction->flow == FLOW_JUMP && !instruction->indirect) ||
	    sign_extend(words_back, BRANCH_BITS) != words_back)
		return false;

	*out = (struct relocation){ .size = sizeof codes, .done_offset = INSTRUCTION_SIZE };
	if (form == FORM_LOAD_LITERAL && !take_literal(instruction, memory, &codes[0], out))
		return false;
	memcpy(out->bytes, codes, sizeof codes);
	return true;
}
