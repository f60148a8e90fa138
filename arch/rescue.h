/* arch/rescue.h: what it takes of the CPU to let a thread go on when its tracer has died. */
#pragma once

#include "arch/arch.h"

enum { LONGEST_RETURN_PATH = 512 };

/*
 * A return path is code that ends an inferior call with no tracer's help. It has three ways in:
 *
 *	0                 a function returns here
 *	syscall_offset    a system call instruction
 *	just after that   the signal mask and all general registers are loaded, the pc last
 */
extern const struct return_path_facts {
	size_t size, syscall_offset;
	uint64_t reach;      /* how near it has to be to the pc that it leads to */
	unsigned vector_set; /* the register set (NT_*) that it can load as well */
} return_path;

/* `vector_state` is the address of that set in the target, or 0. */
void return_path_generate(struct buffer *out, uint64_t address, const struct registers *resumed,
			  uint64_t signal_mask, uint64_t vector_state);

/*
 * Does what the kernel would after an interrupt stop: sets a call that was cut short to run again.
 */
void registers_leave_kernel(struct registers *registers);

/* Tells a handler that still gets a trap's signal that the pc is no longer the trap's. */
void registers_mark_trap_passed(struct registers *registers);
