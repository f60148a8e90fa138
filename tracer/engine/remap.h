/* tracer/engine/remap.h: when the program maps or unmaps memory that we have a stake in. */
#pragma once

#include "base/common.h"

struct hit;
struct syscall_request;
struct thread;

/* Whether the instructions that make this call need a hook. */
bool remap_concerns_syscall(long number);

/* At a hook on a system call instruction. True if the call must be seen to its end. */
bool remap_before_syscall(struct hit *hit, const struct syscall_request *request);

/* Whenever a stop of the thread has been handled, before the thread goes on. */
void remap_after_stop(struct thread *thread);
