/*
 * tracer/task/virtual_signals.h: the signal actions and masks of a guarded process.
 *
 * Once the tracer is dead, a trap must reach the rescue's handler, and one that is run while
 * SIGTRAP is blocked kills the process. So the kernel is told other things than the program asks:
 *
 *	the program has                          the kernel has
 *	SIGTRAP blocked in a thread              SIGTRAP unblocked
 *	any action for SIGTRAP                   the rescue's handler
 *	the default for SIGSEGV, SIGBUS or 33    the rescue's handler
 *	a handler, which may block SIGTRAP       the rescue's handler, with the same flags and mask
 *
 * Such an action is wrapped. The tracer moves each thread that is about to enter the rescue's
 * handler to the program's, and answers the calls that would show the difference; see
 * virtual_calls.h.
 */
#pragma once

#include "tracer/task/rescue_tables.h"

struct delivery;
struct process;
struct thread;

/*
 * With the rescue in its VM, and its threads stopped: makes the thread's process guarded, and gives
 * its threads checkpoints. False if that fails.
 */
bool virtual_signals_begin(struct thread *caller);

/*
 * Replays the undo log for the actions and masks of a stopped process, and clears the checkpoints.
 * `caller` may be NULL.
 */
void virtual_signals_end(struct process *process, struct thread *caller);

/* How CHANGE_MASK is undone. */
void virtual_give_back_mask(struct thread *thread);

/* At the exec stop. The rescue has gone with the old program. */
void virtual_signals_after_exec(struct thread *thread);

/* At the first stop of a new process, which clone() may have given other actions. */
void virtual_signals_inherit(struct thread *thread);

/* The rescue has a new place. No other thread is running. */
bool virtual_signals_follow_rescue(struct thread *caller, uint64_t former_handler);

/* Notes a new action of the program's, and gives the kernel its part. */
bool virtual_set_action(struct thread *caller, int signal, const struct signal_action *action);
bool virtual_action_is_wrapped(int signal, const struct signal_action *action);
bool virtual_has_wrapper(const struct process *process, int signal);
struct signal_action virtual_kernel_action(const struct process *process, int signal);

/* Unblocks SIGTRAP if the kernel's mask has it. Gives the mask that the program believes in. */
uint64_t virtual_take_over_mask(struct thread *thread, uint64_t kernel_mask);

/* At a signal stop. False if the signal is not to be delivered at this stop. */
bool virtual_before_delivery(struct thread *thread, const siginfo_t *info);

/* At the first instruction of a handler. */
void virtual_on_handler(struct thread *thread, const struct delivery *delivery);

/* Before rt_sigreturn(), as often as it may be, and after it. */
void virtual_before_return(struct thread *thread);
void virtual_after_return(struct thread *thread);
