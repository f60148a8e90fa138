/*
 * arch/x86_64/encoding.h: an instruction taken apart into its fields.
 *
 *	prefixes  REX or VEX  escape  opcode  ModRM  SIB  displacement  immediate
 */
#pragma once

#include "arch/x86_64/registers.h"

/* Added to an opcode byte, so that one number names an operation: MAP_0F + 0x05 is syscall. */
enum opcode_map {
	MAP_0F = 0x100,
	MAP_0F38 = 0x200,
	MAP_0F3A = 0x300,
	MAP_VECTOR = 0x2000, /* besides: it has a VEX, EVEX or XOP prefix */
};

enum prefix {
	PREFIX_OPERAND_SIZE = 1 << 0,
	PREFIX_ADDRESS_SIZE = 1 << 1,
	PREFIX_LOCK = 1 << 2,
	PREFIX_REPEAT = 1 << 3,
	PREFIX_REPEAT_UNEQUAL = 1 << 4, /* also bnd */
	PREFIX_FS = 1 << 5,
	PREFIX_GS = 1 << 6,
	PREFIX_IGNORED = 1 << 7, /* the other segments, notrack and branch hints */
};

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, NO_REGISTER = -1 };

struct encoding {
	uint8_t size;
	uint8_t prefixes;
	uint8_t rex; /* or the same bits of a vector prefix */
	uint8_t vector_operand;
	uint16_t opcode;

	uint8_t extension; /* the middle of ModRM, where it is part of the opcode */
	int8_t reg;        /* the same bits, where they are a register */
	int8_t rm;         /* NO_REGISTER if that operand is in memory, or absent */

	bool in_memory, is_rip_relative;
	int8_t base, index;
	uint8_t scale;
	uint8_t displacement_offset;
	int32_t displacement;

	int64_t immediate; /* with its sign extended */
};

/* False if the bytes are cut short, or the opcode is not valid in 64-bit mode. */
bool encoding_parse(const uint8_t *bytes, size_t size, struct encoding *out);

/* Of an instruction that has been decoded. */
struct encoding encoding_of(const struct instruction *instruction);

/* In bytes, for an operation that is not on single bytes. */
static inline int encoding_operand_size(const struct encoding *encoding)
{
	if (encoding->rex & REX_W)
		return 8;
	return encoding->prefixes & PREFIX_OPERAND_SIZE ? 2 : 4;
}

/* The register in the low bits of the opcode, as in push, pop and mov. */
static inline int encoding_opcode_register(const struct encoding *encoding)
{
	return (encoding->opcode & 7) | (encoding->rex & REX_B ? 8 : 0);
}

/* The arithmetic operations, as numbered within opcodes 0x00-0x3f and by 0x80-0x83's extension. */
enum arithmetic { ALU_ADD, ALU_OR, ALU_ADC, ALU_SBB, ALU_AND, ALU_SUB, ALU_XOR, ALU_CMP };

struct arithmetic_form {
	enum arithmetic operation;
	int destination;
	int source; /* NO_REGISTER for the immediate */
};

/* Whether it is arithmetic on whole registers, or on one and an immediate. */
bool encoding_arithmetic(const struct encoding *encoding, struct arithmetic_form *out);
