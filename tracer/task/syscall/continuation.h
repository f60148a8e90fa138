/* tracer/task/syscall/continuation.h: a thread finishes short I/O even if the tracer is gone. */
#pragma once

#include "base/common.h"

struct syscall_request;
struct thread;

/*
 * At an interrupt stop. Gives the address of the code, or 0 if no memory can be mapped. *room is
 * writable, and has the size that was asked for at least.
 */
uint64_t continuation_map(struct thread *thread, size_t room_size, struct range *room);

/*
 * Where the thread looks as if its call had returned: fills that memory, if it has any, with code
 * that leads back there with `done` plus the result of a call. See continuation_generate().
 */
bool continuation_write(struct thread *thread, int64_t done, const struct syscall_request *second);

/* At an interrupt stop outside it. Does nothing if the thread has none. */
void continuation_remove(struct thread *thread);
