/* tracer/space/placement.h: mapping memory for our code in a target, out of the program's way. */
#pragma once

#include "tracer/task/undo.h"

struct thread;

/*
 * These make an inferior call of mmap(), and record the mapping in the undo log as `kind`. They
 * give 0 if nothing can be mapped. The result may be out of reach.
 */

/* As close below the address as can be. 0 leaves the choice to the kernel. */
uint64_t placement_map_near(struct thread *thread, enum change_kind kind, uint64_t address,
			    size_t size);

uint64_t placement_farthest(void);

/* Hundreds of megabytes from the address, but not beyond that; failing which, nearer. */
uint64_t placement_map_apart(struct thread *thread, enum change_kind kind, uint64_t address,
			     size_t size);
