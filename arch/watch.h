/* arch/watch.h: what a watchpoint's trap means on this CPU. */
#pragma once

#include "arch/arch.h"

/* If so, the instruction has yet to run, and traps again unless the watchpoint is lifted for it. */
extern const bool watchpoint_traps_before_access;

/* The rest is needed only on such a CPU. */

bool instruction_accesses_memory(const struct instruction *instruction);

/* Does what a ROLE_EXCLUSIVE_STORE does when it succeeds. False if it would fault. */
bool instruction_force_store(const struct instruction *instruction, struct registers *registers,
			     const struct memory_access *memory);
