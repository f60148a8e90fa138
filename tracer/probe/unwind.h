/* tracer/probe/unwind.h: a stopped thread's call stack, with no need for frame pointers. */
#pragma once

#include "base/common.h"

struct cfi_frame;
struct thread;

/*
 * Stores at most `limit` addresses, the pc first, and returns how many. If `are_returns` is not
 * NULL, it is told which are return addresses: all but the pc and those that a signal interrupted.
 */
size_t unwind_stack(struct thread *thread, uint64_t *addresses, bool *are_returns, size_t limit);

/* The frame of the innermost function's caller. Only the registers that calls preserve are true. */
bool unwind_caller(struct thread *thread, struct cfi_frame *out);
