/* tracer/control/continuation.h: a thread finishes a cut transfer even if the tracer is gone. */
#pragma once

#include "base/common.h"

struct thread;

/*
 * At an interrupt stop, where the thread looks as if its call had returned. Gives the address of a
 * system call instruction after which it goes on from there, with the two results added; or 0 if
 * no memory can be mapped. *room is writable, and has the size that was asked for at least.
 */
uint64_t continuation_install(struct thread *thread, size_t room_size, struct range *room);

/* At an interrupt stop outside it. Does nothing if the thread has none. */
void continuation_remove(struct thread *thread);
