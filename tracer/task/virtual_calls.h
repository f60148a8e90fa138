/*
 * tracer/task/virtual_calls.h: rt_sigprocmask() and rt_sigaction() in a guarded process.
 *
 * A call that would block SIGTRAP, set a handler or show what the kernel has for either is not run.
 * The tracer does its work instead, at the hook on its instruction.
 */
#pragma once

#include "base/common.h"

struct syscall_request;
struct thread;

/* At the hook. True if the thread has to take a signal first, and come back. */
bool virtual_call_has_to_wait(struct thread *thread, const struct syscall_request *request);

/* With the pc on a system call instruction. False if that is to run after all. */
bool virtual_call_emulate(struct thread *thread);
