/*
 * arch/aarch64/encoding.h: telling instructions apart, and taking their fields.
 *
 * Every instruction is one word, and each form is a pattern of fixed bits. Forms that do not
 * concern the tracer need no row, so new extensions of the instruction set need no care.
 */
#pragma once

#include "arch/aarch64/registers.h"
#include "base/bits.h"

enum encoding_form {
	FORM_OTHER,
	FORM_UNALLOCATED,

	FORM_BRANCH,           /* b, bl */
	FORM_BRANCH_CONDITION, /* b.cond */
	FORM_BRANCH_ZERO,      /* cbz, cbnz */
	FORM_BRANCH_BIT,       /* tbz, tbnz */
	FORM_BRANCH_REGISTER,  /* br, blr, ret, and those that authenticate */
	FORM_SYSCALL,
	FORM_HALT, /* brk, hlt, udf */
	FORM_NOP,
	FORM_LANDING_PAD, /* bti */
	FORM_READ_SYSTEM, /* mrs */

	FORM_ADDRESS,       /* adr, adrp */
	FORM_ADD_IMMEDIATE, /* and sub, cmp, mov with sp */
	FORM_ADD_SHIFTED,
	FORM_ADD_EXTENDED,
	FORM_MOVE_REGISTER,
	FORM_MOVE_WIDE, /* movn, movz, movk */
	FORM_SUBTRACT,  /* a shifted or extended register */
	FORM_BIT_FIELD, /* shifts and extensions */
	FORM_WRITES_SP_OR_REGISTER,
	FORM_WRITES_REGISTER,

	FORM_LOAD_LITERAL,
	FORM_EXCLUSIVE,
	FORM_PAIR,             /* ldp, stp */
	FORM_TRANSFER_OFFSET,  /* ldr, str with a scaled offset */
	FORM_TRANSFER_SMALL,   /* with an unscaled one, perhaps written back */
	FORM_TRANSFER_INDEXED, /* with a register */
	FORM_TRANSFER_OTHER,   /* atomics, vectors, tags, block copies */
};

enum { ZERO_OR_SP = 31 }; /* which of them depends on the form */

enum encoding_form form_of(uint32_t code);
uint32_t code_of(const struct instruction *instruction);

static inline unsigned field(uint32_t code, unsigned lowest, unsigned width)
{
	return (unsigned)zero_extend(code >> lowest, width);
}

static inline bool bit(uint32_t code, unsigned position)
{
	return field(code, position, 1);
}

static inline uint64_t signed_field(uint32_t code, unsigned lowest, unsigned width)
{
	return sign_extend(code >> lowest, width);
}

/* The registers that the manual calls Rd or Rt, Rn, Rt2, and Rm or Rs. */
static inline int field_d(uint32_t code)
{
	return (int)field(code, 0, 5);
}

static inline int field_n(uint32_t code)
{
	return (int)field(code, 5, 5);
}

static inline int field_t2(uint32_t code)
{
	return (int)field(code, 10, 5);
}

static inline int field_m(uint32_t code)
{
	return (int)field(code, 16, 5);
}

/* Of a data-processing instruction, in bytes. */
static inline int operand_size(uint32_t code)
{
	return bit(code, 31) ? 8 : 4;
}

/* Of a load or store: whether it moves a floating-point or vector register. */
static inline bool is_vector(uint32_t code)
{
	return bit(code, 26);
}

static inline bool is_authenticated_branch(uint32_t code)
{
	return bit(code, 11);
}

/* What FORM_ADDRESS computes, or where FORM_LOAD_LITERAL reads. */
uint64_t relative_address(uint32_t code, uint64_t pc);

/* What FORM_ADD_IMMEDIATE adds: negative for a subtraction. */
uint64_t added_immediate(uint32_t code);

/* What FORM_MOVE_WIDE makes of a register's old value. */
uint64_t moved_wide(uint32_t code, uint64_t old);

/* In bytes, negative if the sign is extended; 0 for a prefetch. */
int literal_size(uint32_t code);

/* What FORM_PAIR adds to its base. */
uint64_t pair_offset(uint32_t code);
