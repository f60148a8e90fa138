/* tracer/engine/trap/slot_areas.h: mapping, filling and unmapping the memory that holds slots. */
#pragma once

#include "base/common.h"

struct instruction;
struct memory_call;
struct thread;

/* Maps an area within reach of the address, by an inferior call, unless there is one. */
void slots_reserve_near(struct thread *thread, uint64_t address);

/* The address of a new slot that holds the instruction, or 0 if none can be had. */
uint64_t slots_fill(struct thread *thread, const struct instruction *instruction);

/* Unmaps the areas that the thread's next system call touches. It may stop the other threads. */
void slots_make_way(struct thread *thread, const struct memory_call *call);
