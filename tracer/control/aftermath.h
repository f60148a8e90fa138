/*
 * tracer/control/aftermath.h: stops and signal handlers that interrupt a system call, where the
 * kernel forgets that there was one (arch.forgets_syscalls). Elsewhere these do nothing.
 */
#pragma once

#include "arch/arch.h"

struct delivery;
struct thread;

struct aftermath {
	bool is_at_syscall; /* where the signal now being delivered found the thread */
	uint64_t sp;        /* of the code that the handler is to return to */

	bool was_asleep; /* in this call, just before we interrupted it */
	bool is_guess;   /* or else it was returning from a handler */
	struct syscall_request sleep;
};

void aftermath_before_interrupt(struct thread *thread);
void aftermath_at_first_stop(struct thread *thread);

/* At a quiet stop: mends the first argument of a call whose entry was not seen, if it can. */
bool aftermath_recall_call(struct thread *thread, struct syscall_request *request);

/* The call that a thread is in, also once that has its result. Its registers must be known. */
void aftermath_call_in_progress(const struct thread *thread, struct syscall_request *out);

void aftermath_after_quiet_stop(struct thread *thread);
void aftermath_before_delivery(struct thread *thread);

/* Whether the pc has to stay in its slot for the delivery. */
bool aftermath_pins_pc(struct thread *thread);

/* At the handler's first instruction. Corrects what it, and `delivery`, say of a pinned pc. */
void aftermath_on_handler(struct thread *thread, struct delivery *delivery);

void aftermath_at_syscall_entry(struct thread *thread);
void aftermath_after_return(struct thread *thread);
