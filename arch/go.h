/*
 * arch/go.h: where a Go function finds its arguments and leaves its results.
 *
 * Registers go by their DWARF numbers, and every type is complete.
 */
#pragma once

#include "arch/convention.h"
#include "arch/usdt.h"

extern const struct go_registers {
	uint8_t integers[16];
	unsigned integer_count;
	unsigned first_float, float_count;
	unsigned goroutine; /* compiled code keeps the one that is running here */

	/*
	 * From the thread pointer to the same, in a program without C. 0 if it is not kept there.
	 */
	int goroutine_offset;
} go_registers;

/* What the values so far have used up. */
struct go_convention {
	bool uses_registers;
	unsigned integers, floats;
	uint64_t stack_bytes;
	uint64_t spill_bytes; /* the caller leaves room for the arguments that are in registers */
};

struct placement go_convention_next(struct go_convention *convention,
				    const struct native_type *type);

/* Goes on from the arguments to the results. */
void go_convention_turn(struct go_convention *convention);

/* The Nth integer register of a call or of its results, and after those the words on the stack. */
struct usdt_operand go_word_operand(bool uses_registers, unsigned index);
