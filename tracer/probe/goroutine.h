/* tracer/probe/goroutine.h: goroutines, whose stacks move and pass from thread to thread. */
#pragma once

#include "base/common.h"

struct space;
struct thread;

struct goroutine {
	uint64_t descriptor; /* its address, which a later goroutine may get */
	uint64_t id;         /* never used again */
	struct range stack;
};

bool space_has_goroutines(const struct space *space);

/* The one that a stopped thread works for, also in C. False, with *out unchanged, if none. */
bool goroutine_of(struct thread *thread, struct goroutine *out);

/* A frame on the goroutine's stack is made into a task's (dlang/runtime/firing.h). */
uint64_t goroutine_frame(const struct goroutine *goroutine, uint64_t frame);
