/* tracer/os/refusal.h: why a process cannot be traced, and what the user can do about it. */
#pragma once

#include <sys/types.h>

struct error;

/* Gives the likely reason for an attach that the kernel has refused with this errno. */
struct error *refusal_explain(pid_t pid, int errno_value);

/* Fails for a 32-bit program. */
struct error *refusal_check_word_size(pid_t tid);
