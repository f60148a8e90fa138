/*
 * tracer/task/syscall/recovery.h: stops and signal handlers that interrupt a system call, where the
 * kernel forgets that there was one (arch.forgets_syscalls). Elsewhere these do nothing.
 */
#pragma once

#include "arch/arch.h"

struct delivery;
struct thread;

/* What is known of a call whose entry was not seen. */
enum sighting {
	SIGHTED_NOTHING,
	SIGHTED_AWAKE,
	SIGHTED_OUTSIDE, /* the thread was asleep in no call: stopped or frozen, say */
	SIGHTED_CALL,
	SIGHTED_LATEST, /* its first argument may be that of a later call */
};

struct recovery {
	bool is_at_syscall; /* where the signal now being delivered found the thread */
	uint64_t sp;        /* of the code that the handler is to return to */

	enum sighting sighting;
	struct syscall_request sighted;
};

void recovery_before_interrupt(struct thread *thread);
void recovery_at_first_stop(struct thread *thread);

/*
 * At an interrupt stop: mends the first argument of a call whose entry was not seen. False if that
 * is lost. It may make an inferior call.
 */
bool recovery_recall_call(struct thread *thread, struct syscall_request *request);

/* The call that a thread is in, also once that has its result. Its registers must be known. */
void recovery_call_in_progress(const struct thread *thread, struct syscall_request *out);

void recovery_after_interrupt_stop(struct thread *thread);
void recovery_before_delivery(struct thread *thread);

/* Whether the pc has to stay in its slot for the delivery. */
bool recovery_pins_pc(struct thread *thread);

/* At the handler's first instruction. Corrects what it, and `delivery`, say of a pinned pc. */
void recovery_on_handler(struct thread *thread, struct delivery *delivery);

void recovery_at_syscall_entry(struct thread *thread);
void recovery_after_return(struct thread *thread);
