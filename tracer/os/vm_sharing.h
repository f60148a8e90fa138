/* tracer/os/vm_sharing.h: whether two processes run in the same memory (CLONE_VM). */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Neither has to be stopped. The first must be one that we trace or are about to. */
bool vm_is_shared(pid_t ours, pid_t other);
