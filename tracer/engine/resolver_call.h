/* tracer/engine/resolver_call.h: an inferior call of an IFUNC's resolver. */
#pragma once

#include "base/common.h"

struct thread;

/* The thread is stopped, and is left as it was. 0 if the resolver faults or makes a system call. */
uint64_t resolver_call(struct thread *thread, uint64_t resolver);
