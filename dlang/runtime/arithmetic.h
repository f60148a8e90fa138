/*
 * dlang/runtime/arithmetic.h: the instructions that compute a number from numbers.
 *
 * The interpreter runs them and the compiler folds constants with them, so the two cannot differ.
 */
#pragma once

#include "dlang/runtime/bytecode.h"
#include "dlang/runtime/bytes.h"

static inline bool opcode_divides(enum opcode opcode)
{
	return opcode == OP_DIVIDE_SIGNED || opcode == OP_DIVIDE_UNSIGNED ||
	       opcode == OP_REMAINDER_SIGNED || opcode == OP_REMAINDER_UNSIGNED;
}

/* The magnitudes are divided, so the least integer divided by -1 wraps rather than traps. */
static inline uint64_t arithmetic_divide(enum opcode opcode, uint64_t b, uint64_t c)
{
	if (opcode == OP_DIVIDE_UNSIGNED || opcode == OP_REMAINDER_UNSIGNED)
		return opcode == OP_DIVIDE_UNSIGNED ? b / c : b % c;
	if (opcode == OP_REMAINDER_SIGNED)
		return (int64_t)b < 0 ? -(-b % magnitude_of(c)) : b % magnitude_of(c);

	uint64_t quotient = magnitude_of(b) / magnitude_of(c);
	return (int64_t)(b ^ c) < 0 ? -quotient : quotient;
}

/* The operands are named as in bytecode.h. False for any other opcode, or a division by 0. */
static inline bool arithmetic_apply(enum opcode opcode, uint64_t b, uint64_t c, int64_t immediate,
				    uint64_t *a)
{
	/* clang-format off */
	switch (opcode) {
	case OP_MOVE:                 *a = b; break;
	case OP_ADD:                  *a = b + c; break;
	case OP_ADD_IMMEDIATE:        *a = b + immediate; break;
	case OP_SUBTRACT:             *a = b - c; break;
	case OP_MULTIPLY:             *a = b * c; break;
	case OP_AND:                  *a = b & c; break;
	case OP_OR:                   *a = b | c; break;
	case OP_XOR:                  *a = b ^ c; break;
	case OP_SHIFT_LEFT:           *a = b << (c & 63); break;
	case OP_SHIFT_RIGHT_SIGNED:   *a = (int64_t)b >> (c & 63); break;
	case OP_SHIFT_RIGHT_UNSIGNED: *a = b >> (c & 63); break;
	case OP_NEGATE:               *a = -b; break;
	case OP_COMPLEMENT:           *a = ~b; break;
	case OP_NOT:                  *a = b == 0; break;
	case OP_TEST:                 *a = b != 0; break;
	case OP_SIGN_EXTEND:          *a = sign_extend(b, immediate); break;
	case OP_ZERO_EXTEND:          *a = zero_extend(b, immediate); break;
	case OP_EQUAL:                *a = b == c; break;
	case OP_NOT_EQUAL:            *a = b != c; break;
	case OP_LESS_SIGNED:          *a = (int64_t)b < (int64_t)c; break;
	case OP_LESS_UNSIGNED:        *a = b < c; break;
	case OP_LESS_EQUAL_SIGNED:    *a = (int64_t)b <= (int64_t)c; break;
	case OP_LESS_EQUAL_UNSIGNED:  *a = b <= c; break;
	/* clang-format on */
	default:
		if (!opcode_divides(opcode) || c == 0)
			return false;
		*a = arithmetic_divide(opcode, b, c);
	}
	return true;
}
