/* tracer/probe/unwind.h: a stopped thread's call stack, with no need for frame pointers. */
#pragma once

#include "base/common.h"

struct cfi_frame;
struct thread;

/*
 * Stores at most `limit` addresses, the pc first, and returns how many. `are_returns`, if it is
 * not NULL, learns which are return addresses, as all are but the pc and where a signal came.
 */
size_t unwind_stack(struct thread *thread, uint64_t *addresses, bool *are_returns, size_t limit);

/* The frame of the innermost function's caller. Only the registers that calls preserve are true. */
bool unwind_caller(struct thread *thread, struct cfi_frame *out);
