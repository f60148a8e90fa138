/* The instructions that compilers use for stack frames, jump tables and constants. */
#include "arch/effect.h"

#include <stdlib.h>

#include "arch/x86_64/clobbers.h"
#include "base/bits.h"

_Static_assert((int)EFFECT_STACK_POINTER == RSP && (int)EFFECT_PC == GENERAL_REGISTERS,
	       "registers keep their numbers");

const int effect_syscall_register = RAX;

static const uint32_t caller_saved = 1 << RAX | 1 << RCX | 1 << RDX | 1 << RSI | 1 << RDI |
				     1 << R8 | 1 << R9 | 1 << R10 | 1 << R11;

static void compute(struct effect *effect, int destination, int size)
{
	effect->kind = EFFECT_COMPUTE;
	effect->destination = destination;
	effect->size = size;
}

static void describe_address(const struct instruction *instruction, const struct encoding *encoding,
			     struct effect *out)
{
	out->kind = EFFECT_ACCESS;
	out->base = encoding->base;
	out->index = encoding->index;
	out->scale = encoding->scale;
	out->is_pc_relative = encoding->is_rip_relative;
	out->displacement = instruction->mention;
}

/* A move from the rm operand. */
static void describe_move(const struct encoding *encoding, int destination, int source_size,
			  struct effect *out)
{
	bool is_high_byte = abs(source_size) == 1 && !encoding->rex && encoding->rm >= RSP;

	out->keeps_flags = true;
	if (out->kind == EFFECT_ACCESS) {
		compute(out, destination, source_size);
		out->kind = EFFECT_LOAD;
	} else if (!encoding->in_memory && !is_high_byte) {
		compute(out, destination, 8);
		out->index = encoding->rm;
		out->index_size = source_size;
	}
}

static void describe_arithmetic(const struct encoding *encoding, struct arithmetic_form form,
				struct effect *out)
{
	int size = encoding_operand_size(encoding);
	bool by_immediate = form.source == NO_REGISTER;
	uint64_t immediate = (uint64_t)encoding->immediate;

	if (form.operation == ALU_ADD || (form.operation == ALU_SUB && by_immediate)) {
		compute(out, form.destination, size);
		out->base = form.destination;
		out->index = form.source;
		out->displacement = form.operation == ALU_ADD ? immediate : -immediate;
	} else if (form.operation == ALU_SUB && size == 8) {
		out->kind = EFFECT_LOWER;
		out->destination = out->base = form.destination;
	} else if (form.operation == ALU_XOR && form.source == form.destination) {
		compute(out, form.destination, size);
	} else if (form.operation == ALU_AND && by_immediate) {
		out->kind = EFFECT_MASK;
		out->destination = out->base = form.destination;
		out->displacement = extend_bytes(immediate, size);
	} else if (form.operation == ALU_CMP && by_immediate) {
		out->kind = EFFECT_COMPARE;
		out->base = form.destination;
		out->displacement = extend_bytes(immediate, size);
	}
}

static void describe_constant(const struct encoding *encoding, int destination, struct effect *out)
{
	compute(out, destination, encoding_operand_size(encoding));
	out->displacement = (uint64_t)encoding->immediate;
	out->keeps_flags = true;
}

/* Those whose ModRM names two registers, or one and an extension. */
static void describe_register_form(const struct encoding *encoding, struct effect *out)
{
	enum { SHIFT_LEFT = 4 };
	int size = encoding_operand_size(encoding);

	if (encoding->opcode == 0x89) {
		compute(out, encoding->rm, 8);
		out->index = encoding->reg;
		out->index_size = size;
		out->keeps_flags = true;
	} else if (encoding->opcode == 0xc7 && encoding->extension == 0) {
		describe_constant(encoding, encoding->rm, out);
	} else if (encoding->opcode == 0xc1 && encoding->extension == SHIFT_LEFT) {
		compute(out, encoding->rm, size);
		out->index = encoding->rm;
		out->scale = UINT64_C(1) << (encoding->immediate & (8 * size - 1));
	}
}

static void describe_data(const struct encoding *encoding, struct effect *out)
{
	int size = encoding_operand_size(encoding);
	struct arithmetic_form form;

	switch (encoding->opcode) {
	case 0x63:
		describe_move(encoding, encoding->reg, -4, out);
		break;
	case 0x8b:
		describe_move(encoding, encoding->reg, size, out);
		break;
	case MAP_0F + 0xb6 ... MAP_0F + 0xb7: /* movzb, movzw */
		describe_move(encoding, encoding->reg, 1 + encoding->opcode % 2, out);
		break;
	case MAP_0F + 0xbe ... MAP_0F + 0xbf: /* movsb, movsw */
		describe_move(encoding, encoding->reg, -1 - encoding->opcode % 2, out);
		break;
	case 0x8d: /* lea */
		if (out->kind == EFFECT_ACCESS)
			compute(out, encoding->reg, size);
		out->keeps_flags = true;
		break;
	case 0x98: /* cltq, cwtl */
		compute(out, RAX, size);
		out->index = RAX;
		out->index_size = -size / 2;
		break;
	case 0xb8 ... 0xbf:
		describe_constant(encoding, encoding_opcode_register(encoding), out);
		break;
	case 0xc9: /* leave */
		compute(out, RSP, 8);
		out->base = RBP;
		out->displacement = 8;
		break;
	default:
		if (encoding_arithmetic(encoding, &form))
			describe_arithmetic(encoding, form, out);
		else if (encoding->rm != NO_REGISTER)
			describe_register_form(encoding, out);
	}
}

static int stack_change_of(const struct encoding *encoding)
{
	enum { PUSH_EXTENSION = 6 };

	switch (encoding->opcode) {
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
	case 0x9c:
		return -8;
	case 0x58 ... 0x5f:
	case 0x8f:
	case 0x9d:
		return 8;
	case 0xff:
		return encoding->extension == PUSH_EXTENSION ? -8 : 0;
	default:
		return 0;
	}
}

static enum effect_test test_of(const struct encoding *encoding)
{
	static const enum effect_test tests[16] = {
		[2] = TEST_BELOW,
		[3] = TEST_ABOVE_OR_EQUAL,
		[6] = TEST_BELOW_OR_EQUAL,
		[7] = TEST_ABOVE,
	};
	unsigned row = encoding->opcode & ~0x0fU;

	return row == 0x70 || row == MAP_0F + 0x80 ? tests[encoding->opcode % 16] : TEST_OTHER;
}

void instruction_effect(const struct instruction *instruction, struct effect *out)
{
	struct encoding encoding = encoding_of(instruction);

	*out = no_effect;
	out->clobbered = encoding_clobbers(&encoding);
	out->stack_change = stack_change_of(&encoding);
	if (encoding.in_memory && instruction->role != ROLE_PADDING &&
	    !(encoding.prefixes & (PREFIX_FS | PREFIX_GS | PREFIX_ADDRESS_SIZE)))
		describe_address(instruction, &encoding, out);

	if (encoding.opcode == 0x68 || (encoding.opcode == 0xc7 && encoding.in_memory))
		out->stored_number = (uint64_t)encoding.immediate;

	if (instruction->flow == FLOW_CALL) {
		out->clobbered = caller_saved;
		out->stack_change = -8;
	} else if (instruction->indirect) {
		describe_move(&encoding, EFFECT_PC, 8, out);
	} else if (instruction->conditional) {
		out->test = test_of(&encoding);
		out->keeps_flags = true;
	} else if (encoding_operand_size(&encoding) != 2) {
		describe_data(&encoding, out);
	}
}
