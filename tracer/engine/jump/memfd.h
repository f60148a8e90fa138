/*
 * tracer/engine/jump/memfd.h: sparse files in memory that a target shares with the tracer.
 *
 * The target makes one, so that neither needs a right that it might lack. It has the descriptor
 * only while the world is stopped, so that the program never sees one taken.
 */
#pragma once

#include "tracer/task/undo.h"

struct thread;

/* The most bytes that one can have. */
uint64_t memfd_size_limit(void);

/*
 * Has `caller` make a file and map its first `length` bytes. Gives the tracer's own descriptor of
 * it, or -1. The mapping goes into the undo log as `kind`.
 */
int memfd_make(struct thread *caller, uint64_t size, uint64_t length, enum change_kind kind,
	       uint64_t *address);

/* The same for a file that another process has made. The caller has to be of the tracer's user. */
bool memfd_join(struct thread *caller, int fd, uint64_t length, enum change_kind kind,
		uint64_t *address);
