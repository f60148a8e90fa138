/* tracer/engine/jump/execname.h: keeping the agent's copy of its process's name true. */
#pragma once

#include "base/common.h"

struct jump_engine;
struct space;
struct syscall_request;
struct thread;
struct thread_buffer;

enum execname_state {
	EXECNAME_UNUSED,
	EXECNAME_WANTED, /* a plan reads it, and the world is still stopped */
	EXECNAME_WATCHED,
	EXECNAME_UNKNOWN,
};

/* Goes on from EXECNAME_WANTED. */
void execname_watch(struct jump_engine *engine, const struct thread *thread);

void execname_tell(struct thread_buffer *buffer);

/* For the hook on system calls. The second is true if the tracer must see the call end. */
bool execname_watches_syscall(const struct space *space, long number);
bool execname_before_syscall(struct thread *thread, const struct syscall_request *request);
void execname_after_stop(struct thread *thread);
