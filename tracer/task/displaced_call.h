/*
 * tracer/task/displaced_call.h: system calls that a guarded thread makes from the rescue's code.
 *
 * A call such as epoll_wait() fails if a signal that the program ignores stops its thread, or if
 * the tracer dies at its entry stop. No wakeup (wakeup.h) can be sent ahead of those. So the call
 * is made by an instruction of the rescue's, which a trap follows.
 *
 * A child that clone3() makes with CLONE_CLEAR_SIGHAND, as posix_spawn() does, has our traps but
 * not our handler. So that call is made by another instruction, after which the child installs the
 * handler by itself.
 *
 * At each stop the thread is shown in its own place, so a living tracer never lets it get further.
 */
#pragma once

#include "base/common.h"

struct thread;

/* Last thing at any stop, and first thing at the next. */
void displaced_call_begin(struct thread *thread);
void displaced_call_end(struct thread *thread);

/* At the hook on such a clone3(). False if the thread has to come back, since another is at it. */
bool displaced_call_expect_clone(struct thread *thread);

/* At the first stop of any new process. */
void displaced_call_end_in_child(struct thread *thread);
