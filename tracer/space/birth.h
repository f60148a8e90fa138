/* tracer/space/birth.h: giving a new thread its process, and a new process its address space. */
#pragma once

#include "base/common.h"

struct syscall_request;
struct thread;

/*
 * At a hook on a system call instruction: a child that it makes has to come under our trace. True
 * if the process is let go before the call.
 */
bool birth_before_syscall(struct thread *thread, const struct syscall_request *request);

/* At STOP_CLONE or STOP_VFORK. Gives the child, or NULL if the parent has just been killed. */
struct thread *birth_adopt(struct thread *parent);

/* At STOP_EXIT: adopts the child, if any, of a thread that was killed inside fork. */
void birth_adopt_unreported(struct thread *parent);

/*
 * Stops every other thread of the space, and adopts the children whose births are still queued.
 * A child's space is copied from its parent's, so call this before a change that it does not have.
 */
void birth_adopt_all_early(struct thread *thread);
