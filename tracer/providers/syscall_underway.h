/* tracer/providers/syscall_underway.h: system calls that began before the tracing did. */
#pragma once

#include "arch/arch.h"

struct thread;

/* The execve that started a command, which stands at its first instruction or soon after. */
bool underway_exec(struct thread *thread, struct syscall_request *out);

/* The call of a thread that could not be stopped, as in vfork or on a file server that hangs. */
bool underway_stuck_call(const struct thread *thread, struct syscall_request *out);
