/* tracer/probe/source/thread_locals.h: a module's thread-local variables in one thread. */
#pragma once

#include "base/common.h"

struct module;
struct thread;

enum thread_block {
	THREAD_BLOCK_FOUND,
	THREAD_BLOCK_UNUSED, /* the thread has none yet, so the variables have their first values */
	THREAD_BLOCK_UNKNOWN,
};

/* Finds the address of the module's block in a stopped thread. */
enum thread_block thread_block_find(struct thread *thread, const struct module *module,
				    uint64_t *address);
