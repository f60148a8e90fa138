/*
 * Nearly every instruction here has one layout:
 *
 *	[REX] [0f] opcode ModRM [SIB] [displacement] [immediate]
 *
 * ModRM has two fields. One names a register or a place in memory. The other names a register, or
 * extends the opcode. REX gives each a fourth bit, and asks for operands of 64 bits.
 */
#include "arch/x86_64/assembler.h"

#include <string.h>

enum { REX = 0x40, REX_WIDE = 8, ESCAPE = 0x0f, SIB_OF_BASE_ALONE = 0x24 };
enum { MOD_SHORT = 0x40, MOD_LONG = 0x80, MOD_REGISTER = 0xc0 };
enum { MOVE_IF = 0x0f40, JUMP_IF = 0x0f80, SET_IF = 0x0f90, JUMP = 0xe9, MOVE_LONG_NUMBER = 0xb8 };

/* A mnemonic's opcodes, by the operands that they take. */
struct forms {
	uint16_t from_register, to_register;
	uint8_t with_byte, with_number, alone; /* these three go with the extension */
	uint8_t extension;
	const char *bytes;     /* of one without operands */
	uint16_t also_changes; /* registers */
};

#define ARITHMETIC(row)                                                                            \
	{                                                                                          \
		8 * (row) + 1, 8 * (row) + 3, 0x83, 0x81, .extension = (row)                       \
	}
#define SHIFT(row)                                                                                 \
	{                                                                                          \
		.with_byte = 0xc1, .alone = 0xd3, .extension = (row)                               \
	}
#define RAX_AND_RDX (1 << RAX | 1 << RDX)

/* clang-format off */
static const struct forms forms[] = {
	[MOV]   = { 0x89, 0x8b, .with_number = 0xc7 },
	[ADD]   = ARITHMETIC(0),
	[OR]    = ARITHMETIC(1),
	[ADC]   = ARITHMETIC(2),
	[AND]   = ARITHMETIC(4),
	[SUB]   = ARITHMETIC(5),
	[XOR]   = ARITHMETIC(6),
	[CMP]   = ARITHMETIC(7),
	[IMUL]  = { .to_register = 0x0faf },
	[BSR]   = { .to_register = 0x0fbd },
	[SHL]   = SHIFT(4),
	[SHR]   = SHIFT(5),
	[SAR]   = SHIFT(7),
	[NOT]   = { .alone = 0xf7, .extension = 2 },
	[NEG]   = { .alone = 0xf7, .extension = 3 },
	[DIV]   = { .alone = 0xf7, .extension = 6, .also_changes = RAX_AND_RDX },
	[IDIV]  = { .alone = 0xf7, .extension = 7, .also_changes = RAX_AND_RDX },
	[CALL]  = { .alone = 0xff, .extension = 2 },
	[JMP]   = { .alone = 0xff, .extension = 4 },
	[PUSH]  = { .alone = 0xff, .extension = 6 },
	[POP]   = { .alone = 0x8f },
	[CQO]   = { .bytes = "\x48\x99", .also_changes = RAX_AND_RDX },
	[LAHF]  = { .bytes = "\x9f",     .also_changes = 1 << RAX },
	[RDTSC] = { .bytes = "\x0f\x31", .also_changes = RAX_AND_RDX },
	[RET]   = { .bytes = "\xc3" },
};
/* clang-format on */

/* The lowest bytes of a number. */
static void put(struct assembler *assembler, uint64_t value, size_t size)
{
	buffer_append(&assembler->code, &value, size);
}

static void put_opcode(struct assembler *assembler, uint16_t opcode)
{
	if (opcode >> 8 == ESCAPE)
		put(assembler, ESCAPE, 1);
	put(assembler, opcode, 1);
}

static bool fits_a_byte(int64_t value)
{
	return value == (int8_t)value;
}

/* All up to the immediate. `field` is a register, or the opcode's extension. */
static void put_instruction(struct assembler *assembler, uint16_t opcode, unsigned field,
			    struct place place)
{
	bool is_short = fits_a_byte(place.value);
	uint8_t mod = place.kind == IN_REGISTER ? MOD_REGISTER : is_short ? MOD_SHORT : MOD_LONG;

	put(assembler, REX | (place.is_narrow ? 0 : REX_WIDE) | field / 8 << 2 | place.base / 8, 1);
	put_opcode(assembler, opcode);
	put(assembler, mod | field % 8 << 3 | place.base % 8, 1);
	if (place.kind == IN_MEMORY && place.base % 8 == RSP)
		put(assembler, SIB_OF_BASE_ALONE, 1);
	if (place.kind == IN_MEMORY)
		put(assembler, place.value, is_short ? 1 : 4);
}

static void put_with_number(struct assembler *assembler, const struct forms *form, struct place to,
			    int64_t value)
{
	if (value != (int32_t)value) {
		put(assembler, REX | REX_WIDE | to.base / 8, 1);
		put(assembler, MOVE_LONG_NUMBER | to.base % 8, 1);
		put(assembler, value, 8);
	} else if (form->with_byte && fits_a_byte(value)) {
		put_instruction(assembler, form->with_byte, form->extension, to);
		put(assembler, value, 1);
	} else {
		put_instruction(assembler, form->with_number, form->extension, to);
		put(assembler, value, 4);
	}
}

static void note_use(struct assembler *assembler, struct place place)
{
	if (place.kind == IN_REGISTER)
		assembler->registers_used |= 1 << place.base;
}

void assemble(struct assembler *assembler, enum mnemonic mnemonic, const struct place operands[2])
{
	const struct forms *form = &forms[mnemonic];
	struct place to = operands[0], from = operands[1];

	assembler->registers_used |= form->also_changes;
	note_use(assembler, to);
	note_use(assembler, from);
	if (form->bytes)
		buffer_append_text(&assembler->code, form->bytes);
	else if (from.kind == IN_INSTRUCTION)
		put_with_number(assembler, form, to, from.value);
	else if (form->alone)
		put_instruction(assembler, form->alone, form->extension, to);
	else if (to.kind == IN_REGISTER)
		put_instruction(assembler, form->to_register, to.base, from);
	else
		put_instruction(assembler, form->from_register, from.base, to);
}

void assemble_move_if(struct assembler *assembler, enum condition condition, struct place to,
		      struct place from)
{
	note_use(assembler, to);
	put_instruction(assembler, MOVE_IF | condition, to.base, from);
}

void assemble_set_if(struct assembler *assembler, enum condition condition, struct place to)
{
	note_use(assembler, to);
	put_instruction(assembler, SET_IF | condition, 0, narrow(to));
}

static void put_jump(struct assembler *assembler, uint16_t opcode, struct label *label)
{
	put_opcode(assembler, opcode);
	put(assembler, label->last_jump, sizeof label->last_jump);
	label->last_jump = assembler->code.length;
}

void assemble_jump(struct assembler *assembler, struct label *label)
{
	put_jump(assembler, JUMP, label);
}

void assemble_jump_back(struct assembler *assembler, size_t offset)
{
	put_opcode(assembler, JUMP);
	put(assembler, offset - (assembler->code.length + sizeof(uint32_t)), sizeof(uint32_t));
}

void assemble_jump_if(struct assembler *assembler, enum condition condition, struct label *label)
{
	put_jump(assembler, JUMP_IF | condition, label);
}

void assemble_label(struct assembler *assembler, struct label *label)
{
	while (label->last_jump) {
		uint32_t distance = assembler->code.length - label->last_jump;
		char *field = assembler->code.bytes + label->last_jump - sizeof distance;

		memcpy(&label->last_jump, field, sizeof distance);
		memcpy(field, &distance, sizeof distance);
	}
}
