/* tracer/task/privilege.h: where being traced would cost a program its privilege or its life. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct syscall_request;
struct thread;

/* Whether the program that a process has just started has lost privilege by being traced. */
bool privilege_was_lost(pid_t pid);

/* Lets the process go if it is about to exec a program that would lose privilege. */
void privilege_at_syscall_entry(struct thread *thread, const struct syscall_request *request);

/* Lets the process go if this call would shut us out of its memory. True if so. */
bool privilege_before_syscall(struct thread *thread, const struct syscall_request *request);
