/*
 * tracer/task/inferior.h: inferior calls, in which a thread of the target runs something for us.
 *
 * The thread must be at an interrupt stop or a signal stop; a signal is lost unless it is in
 * resume.signal. Apart from a step, each of these leaves the thread as it was, at an interrupt
 * stop.
 */
#pragma once

#include "arch/arch.h"

struct thread;

/* False if the thread has a seccomp filter of its own, which could kill it for a call of ours. */
bool inferior_syscall_is_safe(const struct thread *thread);

/* False if the call was not made. */
bool inferior_syscall(struct thread *thread, const struct syscall_request *request,
		      int64_t *result);

/* The same by a given system call instruction, for a process whose files are not yet known. */
bool inferior_syscall_at(struct thread *thread, uint64_t address,
			 const struct syscall_request *request, int64_t *result);

/* Whether the thread cannot run at all, because its cgroup is frozen. */
bool inferior_finds_frozen(struct thread *thread);

/* Stack that the thread is not using, for the arguments of an inferior call. */
uint64_t inferior_scratch_address(struct thread *thread, size_t size);

/* At a signal stop: returns the signal to the queue, to be delivered later. */
bool inferior_put_back_signal(struct thread *thread, int signal);

/*
 * Runs one instruction, or up to the entry of a system call, while most signals wait. False if the
 * thread stopped for anything but the end of a step; that event is then queued. It is an interrupt
 * stop if the instruction has to wait for its memory, and the step's own signal if the program
 * single-steps itself.
 */
bool inferior_step(struct thread *thread, bool into_syscall);

/*
 * After such an interrupt stop: starts the step again, and leaves the thread running if it sleeps.
 */
void inferior_step_until_asleep(struct thread *thread);

/* First thing at every stop. True if the stop is the end of that step, and needs no more. */
bool inferior_ends_step(struct thread *thread);

/* --- The steps of an inferior call, for those that are more than a system call --- */

/* What the thread gets back afterwards. */
struct inferior_call {
	struct thread *thread;
	struct registers registers;
	uint64_t signal_mask;
	bool was_held;
};

/* Each of these is false if the thread is killed meanwhile. */
bool inferior_call_begin(struct inferior_call *call, struct thread *thread,
			 uint64_t signals_to_block);
bool inferior_advance(struct thread *thread, int request, bool is_in_syscall);
bool inferior_call_end(const struct inferior_call *call);

/* The address of a system call instruction that the thread can be sent to, or 0. */
uint64_t inferior_syscall_instruction(const struct thread *thread);
