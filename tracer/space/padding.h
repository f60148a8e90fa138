/*
 * tracer/space/padding.h: room for a return path, in a process where we have mapped nothing.
 *
 * A file's code seldom ends at the end of a page. The rest of that page is executable, and nothing
 * uses it.
 */
#pragma once

#include "base/common.h"

struct space;

/* The address of such room within reach of the pc, or 0. */
uint64_t padding_find(const struct space *space, uint64_t pc);

/*
 * Puts the file's bytes back where a killed tracer has left a return path, unless a thread is on
 * it.
 */
void padding_clean(const struct space *space);
