/*
 * arch/effect.h: what an instruction does to the general registers, in terms common to all CPUs.
 *
 * It says just enough to follow the stack pointer, a jump table's address or a system call's
 * number through a function. Whatever else an instruction writes is listed as clobbered.
 */
#pragma once

#include "arch/arch.h"
#include "effect_registers.h" /* in arch/CPU/include/, which the makefile picks */

enum { EFFECT_NO_REGISTER = -1 };

enum effect_kind {
	EFFECT_OTHER,
	EFFECT_COMPUTE, /* destination = sum */
	EFFECT_LOAD,    /* destination = the memory at sum */
	EFFECT_ACCESS,  /* the memory at sum is used in some other way */
	EFFECT_MASK,    /* destination = base & displacement */
	EFFECT_LOWER,   /* destination = base - something */
	EFFECT_COMPARE, /* base with displacement */
};

/* What a conditional jump asks of the last comparison, if it is an unsigned one. */
enum effect_test {
	TEST_OTHER,
	TEST_ABOVE,
	TEST_ABOVE_OR_EQUAL,
	TEST_BELOW,
	TEST_BELOW_OR_EQUAL,
};

/* Sizes are in bytes, negative where the sign is extended. */
struct effect {
	enum effect_kind kind;
	int destination;
	int size;

	/* sum = base + index * scale + displacement */
	int base, index;
	int index_size;
	uint64_t scale, displacement;
	bool is_pc_relative; /* the displacement is an address in the file */
	bool is_page;        /* and only the start of the page of the one that is meant */

	uint64_t stored_number; /* an immediate that goes to memory, and may be an address */
	uint32_t clobbered;     /* a bit for each register */
	int stack_change;       /* for a call, as the callee finds it */
	enum effect_test test;
	bool keeps_flags;
};

static const struct effect no_effect = {
	.destination = EFFECT_NO_REGISTER,
	.size = 8,
	.base = EFFECT_NO_REGISTER,
	.index = EFFECT_NO_REGISTER,
	.index_size = 8,
	.scale = 1,
};

/* The register that holds a system call's number. */
extern const int effect_syscall_register;

void instruction_effect(const struct instruction *instruction, struct effect *out);

/*
 * The first offset, from `offset` on, whose bytes would be a direct call or a far-reaching jump if
 * an instruction started there; `size` if there is none. Much quicker than decoding.
 */
size_t instruction_seek_branch(const uint8_t *bytes, size_t size, size_t offset);
