/*
 * arch/x86_64/assembler.h: the few instructions that translated clauses are made of.
 *
 * The destination comes first, as in Intel's manual, and operands have 64 bits unless they are
 * narrowed. Jumps are relative, so the code can stand at any address.
 */
#pragma once

#include "arch/x86_64/registers.h"
#include "base/buffer.h"

/* clang-format off */
enum mnemonic {
	MOV, ADD, ADC, SUB, AND, OR, XOR, CMP, /* two operands, at most one of them in memory */
	IMUL, BSR,                             /* a register, and a register or memory */
	SHL, SHR, SAR,                         /* by a number, or by rcx */
	NEG, NOT, DIV, IDIV, PUSH, POP, CALL, JMP,
	CQO, LAHF, RDTSC, RET,
};

/* As instructions number them. BELOW and ABOVE compare without a sign. */
enum condition {
	IF_OVERFLOW, IF_BELOW = 2, IF_ABOVE_OR_EQUAL, IF_EQUAL, IF_NOT_EQUAL, IF_BELOW_OR_EQUAL,
	IF_ABOVE, IF_NEGATIVE, IF_LESS = 12, IF_GREATER_OR_EQUAL, IF_LESS_OR_EQUAL, IF_GREATER,
};
/* clang-format on */

struct place {
	enum { NOWHERE, IN_REGISTER, IN_MEMORY, IN_INSTRUCTION } kind;
	enum general_register base;
	int64_t value; /* the displacement, or the number */
	bool is_narrow;
};

static inline struct place in_register(enum general_register which)
{
	return (struct place){ .kind = IN_REGISTER, .base = which };
}

static inline struct place in_memory(enum general_register base, int32_t displacement)
{
	return (struct place){ .kind = IN_MEMORY, .base = base, .value = displacement };
}

/* Only MOV to a register takes one that needs more than 32 bits. */
static inline struct place number(int64_t value)
{
	return (struct place){ .kind = IN_INSTRUCTION, .value = value };
}

/* Its lower 32 bits. Writing those of a register clears the rest. */
static inline struct place narrow(struct place place)
{
	place.is_narrow = true;
	return place;
}

/* Zeroed, it is empty and ready. */
struct assembler {
	struct buffer code;
	uint16_t registers_used; /* a bit for each that the code names, or changes without naming */
};

/* A place further on in the code. It starts zeroed. */
struct label {
	uint32_t last_jump; /* where that jump ends; its distance holds the one before until then */
};

void assemble(struct assembler *assembler, enum mnemonic mnemonic, const struct place operands[2]);

/* cmov, and set of a register's lowest byte. */
void assemble_move_if(struct assembler *assembler, enum condition condition, struct place to,
		      struct place from);
void assemble_set_if(struct assembler *assembler, enum condition condition, struct place to);

void assemble_jump(struct assembler *assembler, struct label *label);
void assemble_jump_if(struct assembler *assembler, enum condition condition, struct label *label);
void assemble_jump_back(struct assembler *assembler, size_t offset); /* in the code */

/* The jumps to the label so far lead to the next instruction. */
void assemble_label(struct assembler *assembler, struct label *label);
