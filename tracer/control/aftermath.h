/*
 * tracer/control/aftermath.h: signal handlers that interrupt a system call, where the kernel
 * forgets that there was one (arch.forgets_syscalls). Elsewhere these do nothing.
 */
#pragma once

#include "base/common.h"

struct delivery;
struct thread;

struct aftermath {
	bool is_at_syscall; /* where the signal now being delivered found the thread */
	uint64_t sp;        /* of the code that the handler is to return to */
};

void aftermath_before_delivery(struct thread *thread);

/* Whether the pc has to stay in its slot for the delivery. */
bool aftermath_pins_pc(struct thread *thread);

/* At the handler's first instruction. Corrects what it, and `delivery`, say of a pinned pc. */
void aftermath_on_handler(struct thread *thread, struct delivery *delivery);

void aftermath_at_syscall_entry(struct thread *thread);
void aftermath_after_return(struct thread *thread);
