/* tracer/task/sigtrap.h: keeps SIGTRAP the target's own, although our traps raise it too. */
#pragma once

#include <signal.h>

#include "tracer/task/rescue_tables.h"

struct syscall_request;
struct thread;

/* These are for a stopped thread that has no trap of ours pending. */
void sigtrap_learn_mask(struct thread *thread);
void sigtrap_learn_action(struct thread *thread);

/* The mask as the program has set it. */
bool sigtrap_own_mask(const struct thread *thread, uint64_t *mask);

/* Whether the kernel has it blocked, as it never does in a guarded process. */
bool sigtrap_is_blocked(const struct thread *thread);

/* After one of our traps. */
void sigtrap_repair_mask(struct thread *thread);

/* Puts the action back if a trap has reset it. True if that took an inferior call. */
bool sigtrap_repair_action(struct thread *thread);

/* Whether the instructions that make this call need a trap. */
bool sigtrap_concerns_syscall(long number);

/* At a trap on a system call instruction. True if the call must be seen to its end. */
bool sigtrap_before_syscall(struct thread *thread, const struct syscall_request *request);
void sigtrap_at_syscall_entry(struct thread *thread, const struct syscall_request *request);
void sigtrap_at_syscall_exit(struct thread *thread, const struct syscall_request *request,
			     int64_t result);

/* For the target's own SIGTRAP. False if it is not to be delivered at this stop. */
bool sigtrap_before_delivery(struct thread *thread, const siginfo_t *info);

/* A handler for the signal is about to run. */
void sigtrap_on_handler(struct thread *thread, int signal);

void sigtrap_after_exec(struct thread *thread);
