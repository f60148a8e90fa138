/*
 * tracer/space/semaphore.h: USDT semaphores, the counters that tell a program that a probe of its
 * own is enabled.
 *
 * One may be raised only for what else it switches on; see providers/runtimes.c. The program would
 * then prepare the arguments of a probe that nobody wants. So its gate (image/gate.h) is made to
 * compare the semaphore with 1 instead of 0, and opens only if somebody else raises it too.
 */
#pragma once

#include "base/vector.h"

struct module;
struct space;

/* Addresses in the process. */
struct semaphore {
	uint64_t address;
	uint64_t gate; /* 0 if the probe itself is wanted, or its gate is unknown */
};

struct semaphore_list {
	VECTOR_FIELDS(struct semaphore);
};

void semaphore_need(struct module *module, struct semaphore semaphore);

/* Adds 1 to each that the module has come to need since the last call. */
void semaphores_raise(struct space *space, struct module *module);

/* For a module that is no longer mapped. It writes nothing. */
void semaphores_forget(struct space *space, struct module *module);
