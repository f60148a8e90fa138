/* tracer/space/slots.h: memory in the target where the instructions that traps displace can run. */
#pragma once

#include "base/vector.h"

struct instruction;
struct memory_call;
struct thread;

struct slot {
	uint64_t origin; /* of the instruction */
	uint8_t instruction_size;
	uint8_t done_offset;
};

struct slot_area {
	uint64_t start;
	VECTOR(struct slot) slots;
};

struct slots {
	VECTOR(struct slot_area) areas;
	bool exhausted; /* no more can be mapped */
};

/* Maps an area within reach of the address unless there is one. The thread is borrowed for it. */
void slots_reserve_near(struct thread *thread, uint64_t address);

/* The address of a new slot that holds the instruction, or 0 if none can be had. */
uint64_t slots_fill(struct thread *thread, const struct instruction *instruction);

/* The program's own address for a pc that is in a slot; any other pc as it is. */
uint64_t slots_true_pc(const struct slots *slots, uint64_t pc);

/* Whether the pc is in a slot whose instruction has yet to run. */
bool slots_pc_is_at_start(const struct slots *slots, uint64_t pc);

/* Where the jump back is, in the slot that the pc is in. */
uint64_t slots_jump_back(const struct slots *slots, uint64_t pc);

struct range slot_area_range(const struct slot_area *area);

/* Whether the range holds nothing but areas. */
bool slots_fill_range(const struct slots *slots, struct range range);

/* Gives up the areas that the thread's next call touches. It may hold the other threads. */
void slots_make_way(struct thread *thread, const struct memory_call *call);

/* No thread may be in a slot, or come back to one. */
void slots_unmap(struct thread *thread);

void slots_copy(struct slots *copy, const struct slots *original);
void slots_deinit(struct slots *slots);
