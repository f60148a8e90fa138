/*
 * arch/convention.h: where a C function finds its arguments and leaves its result.
 *
 * Registers go by their DWARF numbers, and every type is complete.
 */
#pragma once

#include "base/native_type.h"

enum { CONVENTION_MOST_PARTS = 32, CONVENTION_REGISTER_SIZE = 16 };

/*
 * In place of a register: the part is at the placement's stack_offset. Only Rust splits a value so.
 */
#define PART_ON_STACK (~0U)

enum passing {
	PASSED_UNKNOWN,
	PASSED_IN_REGISTERS,
	PASSED_ON_STACK,
};

struct placement {
	enum passing passing;
	bool by_address;       /* what is passed is the address of the value */
	uint64_t stack_offset; /* from the stack pointer at the function's first instruction */

	size_t part_count;
	struct placement_part {
		unsigned register_number;
		uint16_t offset, size; /* in the value; the bytes are the register's lowest */
	} parts[CONVENTION_MOST_PARTS];
};

/* What the arguments so far have used up. */
struct convention {
	unsigned general_registers, vector_registers;
	uint64_t stack_bytes;
	bool lost; /* after an argument that cannot be placed, no other can */
};

/* The result comes first, because a large one takes a hidden argument. */
struct convention convention_start(const struct native_type *result);
struct placement convention_next_argument(struct convention *convention,
					  const struct native_type *type);

/* At an exit of the function. */
struct placement convention_result(const struct native_type *type);
