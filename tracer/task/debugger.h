/* tracer/task/debugger.h: a process that we hold wants to trace one that we hold. */
#pragma once

#include "base/common.h"

struct process;
struct syscall_request;
struct thread;

/* At a hook or a system call stop. True if the process is let go before the call. */
bool debugger_before_syscall(struct thread *thread, const struct syscall_request *request);

/* Whether the process must stay stopped, because we still hold the one that it wants. */
bool debugger_has_to_wait(const struct process *process);
