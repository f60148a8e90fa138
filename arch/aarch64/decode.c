/* Where control goes after an instruction, and what kind of instruction it is. */
#include <string.h>

#include "arch/aarch64/encoding.h"
#include "arch/effect.h"

static void branch(struct instruction *instruction, uint64_t words, bool conditional)
{
	instruction->flow = FLOW_JUMP;
	instruction->conditional = conditional;
	instruction->target = instruction->address + words * INSTRUCTION_SIZE;
}

static bool classify(uint32_t code, struct instruction *out)
{
	static const enum instruction_flow register_flows[] = { FLOW_JUMP, FLOW_CALL, FLOW_RETURN,
								FLOW_HALT };

	switch (form_of(code)) {
	case FORM_UNALLOCATED:
		return false;
	case FORM_BRANCH:
		branch(out, signed_field(code, 0, 26), false);
		out->flow = bit(code, 31) ? FLOW_CALL : FLOW_JUMP;
		break;
	case FORM_BRANCH_CONDITION:
	case FORM_BRANCH_ZERO:
		branch(out, signed_field(code, 5, 19), true);
		break;
	case FORM_BRANCH_BIT:
		branch(out, signed_field(code, 5, 14), true);
		break;
	case FORM_BRANCH_REGISTER:
		out->flow = register_flows[field(code, 21, 2)];
		out->indirect = out->flow == FLOW_JUMP || out->flow == FLOW_CALL;
		break;
	case FORM_SYSCALL:
		out->flow = FLOW_SYSCALL;
		break;
	case FORM_HALT:
		out->flow = FLOW_HALT;
		if (field(code, 16, 16) == 0) /* udf, which is also any small number */
			out->role = code == 0 ? ROLE_PADDING : ROLE_UNLIKELY;
		break;
	case FORM_NOP:
		out->role = ROLE_PADDING;
		break;
	case FORM_EXCLUSIVE:
		out->role = bit(code, 22) ? ROLE_EXCLUSIVE_LOAD : ROLE_EXCLUSIVE_STORE;
		break;
	case FORM_ADDRESS:
		out->mention = bit(code, 31) ? 0 : relative_address(code, out->address);
		break;
	case FORM_LOAD_LITERAL:
		out->mention = relative_address(code, out->address);
		break;
	default:
		break;
	}
	return true;
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
			struct instruction *out)
{
	if (size < INSTRUCTION_SIZE || address % INSTRUCTION_SIZE != 0)
		return false;

	*out = (struct instruction){ .address = address, .size = INSTRUCTION_SIZE };
	memcpy(out->bytes, bytes, INSTRUCTION_SIZE);
	return classify(code_of(out), out);
}

size_t instruction_seek_branch(const uint8_t *bytes, size_t size, size_t offset)
{
	for (; offset + INSTRUCTION_SIZE <= size; offset += INSTRUCTION_SIZE)
		if ((bytes[offset + INSTRUCTION_SIZE - 1] & 0x7c) == 0x14)
			return offset;
	return size;
}
