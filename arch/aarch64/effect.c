/* The instructions that compilers use for stack frames, jump tables and constants. */
#include "arch/effect.h"

#include "arch/aarch64/encoding.h"

const int effect_syscall_register = WORD_SYSCALL_NUMBER;

_Static_assert((int)EFFECT_STACK_POINTER == ZERO_OR_SP, "registers keep their numbers");

static const uint32_t caller_saved = ((1 << 19) - 1) | 1 << WORD_LINK;

static int unless_zero(int number)
{
	return number == ZERO_OR_SP ? EFFECT_NO_REGISTER : number;
}

static uint32_t bit_unless_zero(int number)
{
	return number < ZERO_OR_SP ? UINT32_C(1) << number : 0;
}

static void compute(struct effect *effect, int destination, int size)
{
	effect->kind = EFFECT_COMPUTE;
	effect->destination = destination;
	effect->size = size;
	effect->keeps_flags = true;
}

/* uxtb to sxtx */
static int extension_size(uint32_t code)
{
	int size = 1 << field(code, 13, 2);

	return bit(code, 15) ? -size : size;
}

static void describe_add_immediate(uint32_t code, struct effect *out)
{
	bool sets_flags = bit(code, 29);

	out->base = field_n(code);
	if (!sets_flags) {
		compute(out, field_d(code), operand_size(code));
		out->displacement = added_immediate(code);
		return;
	}
	out->clobbered = bit_unless_zero(field_d(code));
	if (bit(code, 30) && field_d(code) != field_n(code)) {
		out->kind = EFFECT_COMPARE;
		out->displacement = -added_immediate(code);
	}
}

/* Those that keep some low bits and shift them left: uxtb, sxtw, lsl, sbfiz. */
static void describe_bit_field(uint32_t code, struct effect *out)
{
	unsigned width = 8 * operand_size(code);
	unsigned shift = (width - field(code, 16, 6)) % width;
	unsigned kept = field(code, 10, 6) + 1;
	bool is_whole = kept == 8 || kept == 16 || kept == 32;

	out->clobbered = bit_unless_zero(field_d(code));
	out->keeps_flags = true;
	if (bit(code, 29) || kept + shift > width || (!is_whole && kept + shift < width))
		return;

	compute(out, unless_zero(field_d(code)), operand_size(code));
	out->index = unless_zero(field_n(code));
	out->scale = UINT64_C(1) << shift;
	if (is_whole)
		out->index_size = (bit(code, 30) ? 1 : -1) * (int)kept / 8;
}

static void describe_data(uint32_t code, enum encoding_form form, struct effect *out)
{
	compute(out, unless_zero(field_d(code)), operand_size(code));
	if (form == FORM_MOVE_WIDE) {
		out->displacement = moved_wide(code, 0);
		out->kind = bit(code, 29) ? EFFECT_OTHER : EFFECT_COMPUTE; /* movk */
		return;
	}
	out->index = unless_zero(field_m(code));
	if (form == FORM_ADD_SHIFTED) {
		out->base = unless_zero(field_n(code));
		out->scale = UINT64_C(1) << field(code, 10, 6);
	} else if (form == FORM_ADD_EXTENDED) {
		out->destination = field_d(code);
		out->base = field_n(code);
		out->index_size = extension_size(code);
		out->scale = UINT64_C(1) << field(code, 10, 3);
	}
}

static void describe_subtraction(uint32_t code, struct effect *out)
{
	bool is_extended = bit(code, 21);

	out->kind = EFFECT_LOWER;
	out->destination = is_extended ? field_d(code) : unless_zero(field_d(code));
	out->base = is_extended ? field_n(code) : unless_zero(field_n(code));
}

static void write_back(uint32_t code, uint64_t offset, struct effect *out)
{
	if (field_n(code) == ZERO_OR_SP)
		out->stack_change = (int)offset;
	else
		out->clobbered |= bit_unless_zero(field_n(code));
}

static void describe_transfer(uint32_t code, enum encoding_form form, struct effect *out)
{
	unsigned scale = field(code, 30, 2);
	unsigned operation = field(code, 22, 2); /* store, load, or two that extend the sign */
	bool is_prefetch = scale == 3 && operation == 2;

	out->kind = EFFECT_ACCESS;
	out->base = field_n(code);
	out->keeps_flags = true;
	if (is_vector(code)) {
		scale += operation & 2 ? 4 : 0;
	} else if (operation != 0 && !is_prefetch) {
		out->kind = EFFECT_LOAD;
		out->destination = unless_zero(field_d(code));
		out->size = operation == 1 ? 1 << scale : -(1 << scale);
	}

	if (form == FORM_TRANSFER_OFFSET) {
		out->displacement = field(code, 10, 12) << scale;
	} else if (form == FORM_TRANSFER_INDEXED) {
		out->index = unless_zero(field_m(code));
		out->index_size = extension_size(code);
		out->scale = bit(code, 12) ? 1 << scale : 1;
	} else {
		if (field(code, 10, 2) != 1) /* not added afterwards */
			out->displacement = signed_field(code, 12, 9);
		if (bit(code, 10))
			write_back(code, signed_field(code, 12, 9), out);
	}
}

static void describe_pair(uint32_t code, struct effect *out)
{
	out->kind = EFFECT_ACCESS;
	out->base = field_n(code);
	out->displacement = field(code, 23, 2) == 1 ? 0 : pair_offset(code);
	out->keeps_flags = true;
	if (bit(code, 22) && !is_vector(code))
		out->clobbered = bit_unless_zero(field_d(code)) | bit_unless_zero(field_t2(code));
	if (bit(code, 23))
		write_back(code, pair_offset(code), out);
}

static void describe_literal(const struct instruction *instruction, struct effect *out)
{
	uint32_t code = code_of(instruction);

	out->kind = EFFECT_ACCESS;
	out->displacement = instruction->mention;
	out->is_pc_relative = out->keeps_flags = true;
	if (!is_vector(code) && literal_size(code)) {
		out->kind = EFFECT_LOAD;
		out->destination = unless_zero(field_d(code));
		out->size = literal_size(code);
	}
}

static void describe_branch(const struct instruction *instruction, struct effect *out)
{
	static const enum effect_test tests[16] = {
		[2] = TEST_ABOVE_OR_EQUAL,
		[3] = TEST_BELOW,
		[8] = TEST_ABOVE,
		[9] = TEST_BELOW_OR_EQUAL,
	};
	uint32_t code = code_of(instruction);

	out->keeps_flags = instruction->flow != FLOW_CALL;
	if (instruction->flow == FLOW_CALL) {
		out->clobbered = caller_saved;
	} else if (instruction->indirect) {
		compute(out, EFFECT_PC, 8);
		out->base = unless_zero(field_n(code));
	} else if (form_of(code) == FORM_BRANCH_CONDITION) {
		out->test = tests[field(code, 0, 4)];
	}
}

/* Any register that it names, and the second of a pair. */
static uint32_t all_operands(uint32_t code)
{
	return bit_unless_zero(field_d(code)) | bit_unless_zero(field_n(code)) |
	       bit_unless_zero(field_t2(code)) | bit_unless_zero(field_m(code)) |
	       bit_unless_zero(field_m(code) + 1);
}

void instruction_effect(const struct instruction *instruction, struct effect *out)
{
	uint32_t code = code_of(instruction);
	enum encoding_form form = form_of(code);

	*out = no_effect;
	switch (form) {
	case FORM_BRANCH ... FORM_BRANCH_REGISTER:
		describe_branch(instruction, out);
		break;
	case FORM_SYSCALL:
		out->clobbered = bit_unless_zero(0);
		break;
	case FORM_ADDRESS:
		compute(out, unless_zero(field_d(code)), 8);
		out->displacement = relative_address(code, instruction->address);
		out->is_pc_relative = true;
		out->is_page = bit(code, 31);
		break;
	case FORM_ADD_IMMEDIATE:
		describe_add_immediate(code, out);
		break;
	case FORM_ADD_SHIFTED ... FORM_MOVE_WIDE:
		describe_data(code, form, out);
		break;
	case FORM_SUBTRACT:
		describe_subtraction(code, out);
		break;
	case FORM_BIT_FIELD:
		describe_bit_field(code, out);
		break;
	case FORM_WRITES_SP_OR_REGISTER:
		out->clobbered = UINT32_C(1) << field_d(code);
		break;
	case FORM_READ_SYSTEM:
	case FORM_WRITES_REGISTER:
		out->clobbered = bit_unless_zero(field_d(code));
		break;
	case FORM_LOAD_LITERAL:
		describe_literal(instruction, out);
		break;
	case FORM_PAIR:
		describe_pair(code, out);
		break;
	case FORM_TRANSFER_OFFSET ... FORM_TRANSFER_INDEXED:
		describe_transfer(code, form, out);
		break;
	case FORM_EXCLUSIVE:
	case FORM_TRANSFER_OTHER:
		out->clobbered = all_operands(code);
		break;
	default:
		break;
	}
}
