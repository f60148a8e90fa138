/* tests/unit/support/stepper.h: checks what arch/ says of an instruction against the real CPU. */
#pragma once

#include "arch/arch.h"

struct cpu_description {
	int word_of_register[32]; /* by the numbers of arch/effect.h; -1 for none */
	int flags_word;
	uint64_t flags_mask; /* the condition flags */

	/* Those whose result is not decided by the registers and the scratch memory. */
	bool branches_drop_tags; /* so a pc need not be the number that was branched to */
	bool (*is_unpredictable)(const struct instruction *instruction);
};

struct stepper_counts {
	size_t emulated, relocated, computed;
};

/* A stopped child in which single instructions are run. */
struct stepper;

struct stepper *stepper_create(const struct cpu_description *cpu);

/* Gives how many comparisons of each kind were made. */
struct stepper_counts stepper_destroy(struct stepper *stepper);

uint64_t stepper_random(struct stepper *stepper);

/*
 * With random registers, runs the instruction in place. Fails the test unless emulating it, running
 * it in a slot and its stated effect all agree with that. False if the bytes are no instruction.
 */
bool stepper_check_bytes(struct stepper *stepper, const void *bytes, size_t size);

/* The same, but only for an instruction that can be emulated, so that any bytes are safe. */
void stepper_check_if_emulated(struct stepper *stepper, const void *bytes, size_t size);

/* The same for one in `stride` of the C library's instructions, where they stand. */
void stepper_check_libc(struct stepper *stepper, size_t stride);

/* Reads the test's own memory, and fails where there is none. */
extern const struct memory_access own_memory;
