/* tracer/task/syscall/readiness.h: a wait for a file to be ready, before the rest of short I/O. */
#pragma once

#include "base/common.h"

struct syscall_request;
struct thread;

enum { READINESS_ROOM = 32 /* bytes for the wait's arguments */ };

/* At an interrupt stop in short I/O: whether its next piece has to wait first. */
bool readiness_is_needed(struct thread *thread);

/*
 * A call that returns 1 when the piece is to run. Its arguments are written to the start of *room,
 * which shrinks by them.
 */
bool readiness_prepare(struct thread *thread, struct range *room, struct syscall_request *wait);
