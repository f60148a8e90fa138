/* tracer/task/sandbox.h: checks that a program has the kernel or the CPU make on its own code. */
#pragma once

#include "base/common.h"

struct error;
struct syscall_request;
struct thread;

/* Of one address space. None is ever taken back. */
struct sandbox {
	bool dispatches_syscalls; /* Syscall User Dispatch, which would also catch ours */
	bool checks_syscall_pc;   /* so a system call must not be made from a slot */
	bool has_shadow_stack;    /* so calls and returns must not be emulated */
};

/* Finds out what a stopped thread has asked for before we came. */
void sandbox_learn(struct thread *thread);

/* Why traps could harm the thread's process, or NULL. */
struct error *sandbox_refuse_traps(const struct thread *thread);

/* At a hook on a system call instruction. True if the process is let go before the call. */
bool sandbox_before_syscall(struct thread *thread, const struct syscall_request *request);
