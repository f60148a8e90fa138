/* tracer/control/syscalls.h: the stops at a system call's entry and exit. */
#pragma once

#include "base/common.h"

struct thread;

void syscalls_on_stop(struct thread *thread);

/* The call that the thread is in, if any, is over, and this is what the program sees. */
void syscalls_end_call(struct thread *thread, int64_t result);

/* For a result at an exit stop. */
bool syscalls_result_means_interrupted(int64_t result);
