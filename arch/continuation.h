/* arch/continuation.h: code with which a thread finishes a system call, with no tracer's help. */
#pragma once

#include "arch/arch.h"

/* How near to the program's own system call the code has to be; UINT64_MAX if anywhere will do. */
extern const uint64_t continuation_reach;

/*
 * Fills an empty buffer with code for `address` that starts with a system call instruction. It then
 * goes on from the state `resumed`, with the call's result added to the one there unless the call
 * failed. With a `second` call, the first only waits: if it returns 1 the second is made, and it is
 * that one's result which is added.
 */
void continuation_generate(struct buffer *out, uint64_t address, const struct registers *resumed,
			   const struct syscall_request *second);
