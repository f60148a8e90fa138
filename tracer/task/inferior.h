/*
 * tracer/task/inferior.h: inferior calls, in which a thread of the target runs something for us.
 *
 * The thread must be at an interrupt stop or a signal stop; a signal is lost unless it is in
 * resume.signal. Apart from a step, each of these leaves the thread as it was, at an interrupt
 * stop.
 */
#pragma once

#include <sys/uio.h>

#include "arch/rescue.h"
#include "tracer/task/rescue_tables.h"

struct thread;

/* False if the thread has a seccomp filter of its own, which could kill it for a call of ours. */
bool inferior_syscall_is_safe(const struct thread *thread);

/* False if the call was not made. */
bool inferior_syscall(struct thread *thread, const struct syscall_request *request,
		      int64_t *result);

/* The same with a system call instruction to fall back on, if no files are known yet. */
bool inferior_syscall_at(struct thread *thread, uint64_t address,
			 const struct syscall_request *request, int64_t *result);

/* rt_sigaction(). */
bool inferior_get_action(struct thread *thread, int signal, struct signal_action *out);
bool inferior_set_action(struct thread *thread, int signal, const struct signal_action *action);

/* Whether the thread cannot run at all, because its cgroup is frozen. */
bool inferior_finds_frozen(struct thread *thread);

/* Stack that the thread is not using, for the arguments of an inferior call. */
uint64_t inferior_scratch_address(struct thread *thread, size_t size);

/*
 * The same for 192 bytes at most, and one call. It is in the rescue, if any: a stack may be full.
 */
uint64_t inferior_argument_address(struct thread *thread, size_t size);

/* At a signal stop: returns the signal to the queue, to be delivered later. */
bool inferior_put_back_signal(struct thread *thread, int signal);

/*
 * Runs one instruction, or up to the entry of a system call, while most signals wait. False if the
 * thread stopped for anything but the end of a step; that event is then queued. It is an interrupt
 * stop if the instruction has to wait for its memory, and the step's own signal if the program
 * single-steps itself.
 */
bool inferior_step(struct thread *thread, bool into_syscall);

/* Whether the thread would survive the tracer's death in the middle of that step. */
bool inferior_can_step(struct thread *thread);

/*
 * After such an interrupt stop: starts the step again, and leaves the thread running if it sleeps.
 */
void inferior_step_until_asleep(struct thread *thread);

/* First thing at every stop. True if the stop is the end of that step, and needs no more. */
bool inferior_ends_step(struct thread *thread);

/* --- The steps of an inferior call, for those that are more than a system call --- */

struct inferior_call {
	struct thread *thread;
	uint64_t syscall_address; /* of an instruction that the thread can be sent to */
	uint64_t return_address;  /* leads to that, for a function */

	/* What is put back afterwards. */
	struct registers registers;
	uint64_t signal_mask;
	bool was_held, has_checkpoint, is_function;
	struct iovec vectors; /* how much of the next has been saved */
	uint8_t vector_state[LARGEST_VECTOR_STATE];
	uint64_t path_address; /* of the return path; 0 if there is none */
	uint8_t padding[LONGEST_RETURN_PATH];
};

/*
 * Sets up the way back; the caller then points the registers at the function. Each of these is
 * false if the thread is killed meanwhile.
 */
bool inferior_function_begin(struct inferior_call *call, struct thread *thread);
bool inferior_advance(struct thread *thread, int request, bool is_in_syscall);
bool inferior_call_end(struct inferior_call *call);
