/* tracer/task/signals.h: delivering the target's own signals as if it were not traced. */
#pragma once

#include <signal.h>

#include "base/common.h"

struct thread;

/* The signals that an instruction can raise, as a mask. */
uint64_t signal_fault_bits(void);

/* Whether an instruction raised this one; nobody sent it. */
bool signal_is_fault(const siginfo_t *info);

/*
 * Whether the signal would stop the process. Such a one must be passed on from the stop at which
 * it came: at any later one, the kernel has forgotten a SIGCONT that was sent in between.
 */
bool signal_suspends(const struct thread *thread, int signal);

/* At a signal stop. */
void signals_deliver(struct thread *thread, int signal, siginfo_t *info);

/* At the interrupt stop that follows it. */
void signals_after_delivery(struct thread *thread);

/* A handler has returned, and the thread is where the signal found it. */
void signals_after_return(struct thread *thread);
