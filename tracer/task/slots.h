/*
 * tracer/task/slots.h: where a thread really is while it runs a displaced instruction.
 *
 * The instruction that a trap replaces runs as a copy, in a slot of memory that the tracer has
 * mapped. A signal handler, a restarted system call or a stack trace must never show a pc in a
 * slot, so each VM has this table of its slots. engine/trap/slot_areas.c fills it.
 */
#pragma once

#include "base/vector.h"

enum { SLOT_AREA_SIZE = 512 << 10 };

struct slot {
	uint64_t origin; /* of the instruction */
	uint8_t instruction_size;
	uint8_t done_offset; /* of the jump back */
	bool can_be_stepped; /* it is no system call, and has never had to wait for its memory */
};

struct slot_area {
	uint64_t start;
	VECTOR(struct slot) slots;
};

struct slots {
	VECTOR(struct slot_area) areas;
	bool exhausted; /* no more can be mapped */
};

/* The slot that a pc is in, or NULL. */
struct slot *slots_find(const struct slots *slots, uint64_t pc);

/* The program's own address for a pc that is in a slot; any other pc as it is. */
uint64_t slots_true_pc(const struct slots *slots, uint64_t pc);

/* Whether the pc is in a slot whose instruction has yet to run. */
bool slots_pc_is_at_start(const struct slots *slots, uint64_t pc);

/* Where the jump back is, in the slot that the pc is in. */
uint64_t slots_jump_back(const struct slots *slots, uint64_t pc);

struct range slot_area_range(const struct slot_area *area);

/* An instruction for inferior system calls, since each of the program's own may have a trap. */
uint64_t slot_area_spare_syscall(const struct slot_area *area);

void slots_copy(struct slots *copy, const struct slots *original);
void slots_deinit(struct slots *slots);
