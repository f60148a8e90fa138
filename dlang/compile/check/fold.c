/* Constant folding: what the interpreter would compute for an instruction. */
#include "base/bits.h"
#include "dlang/compile/check/checker.h"

/* The least number divided by -1 overflows in C; here it wraps. */
static uint64_t divide(enum opcode opcode, uint64_t left, uint64_t right)
{
	bool negates = (int64_t)right == -1;

	switch (opcode) {
	case OP_DIVIDE_SIGNED:
		return negates ? -left : (uint64_t)((int64_t)left / (int64_t)right);
	case OP_REMAINDER_SIGNED:
		return negates ? 0 : (uint64_t)((int64_t)left % (int64_t)right);
	case OP_DIVIDE_UNSIGNED:
		return left / right;
	default:
		return left % right;
	}
}

static bool gives(uint64_t *out, uint64_t value)
{
	*out = value;
	return true;
}

bool fold(enum opcode opcode, uint64_t left, uint64_t right, uint64_t immediate, uint64_t *out)
{
	switch (opcode) {
	case OP_MOVE:
		return gives(out, left);
	case OP_ADD:
		return gives(out, left + right);
	case OP_SUBTRACT:
		return gives(out, left - right);
	case OP_MULTIPLY:
		return gives(out, left * right);
	case OP_DIVIDE_SIGNED:
	case OP_DIVIDE_UNSIGNED:
	case OP_REMAINDER_SIGNED:
	case OP_REMAINDER_UNSIGNED:
		return right != 0 && gives(out, divide(opcode, left, right));
	case OP_AND:
		return gives(out, left & right);
	case OP_OR:
		return gives(out, left | right);
	case OP_XOR:
		return gives(out, left ^ right);
	case OP_SHIFT_LEFT:
		return gives(out, left << (right & 63));
	case OP_SHIFT_RIGHT_SIGNED:
		return gives(out, (int64_t)left >> (right & 63));
	case OP_SHIFT_RIGHT_UNSIGNED:
		return gives(out, left >> (right & 63));
	case OP_NEGATE:
		return gives(out, -left);
	case OP_COMPLEMENT:
		return gives(out, ~left);
	case OP_NOT:
		return gives(out, left == 0);
	case OP_TEST:
		return gives(out, left != 0);
	case OP_SIGN_EXTEND:
		return gives(out, sign_extend(left, immediate));
	case OP_ZERO_EXTEND:
		return gives(out, zero_extend(left, immediate));
	case OP_EQUAL:
		return gives(out, left == right);
	case OP_NOT_EQUAL:
		return gives(out, left != right);
	case OP_LESS_SIGNED:
		return gives(out, (int64_t)left < (int64_t)right);
	case OP_LESS_UNSIGNED:
		return gives(out, left < right);
	case OP_LESS_EQUAL_SIGNED:
		return gives(out, (int64_t)left <= (int64_t)right);
	case OP_LESS_EQUAL_UNSIGNED:
		return gives(out, left <= right);
	default:
		return false;
	}
}
