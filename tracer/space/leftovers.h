/* tracer/space/leftovers.h: removing what a tracer that was killed has left in a process. */
#pragma once

#include "base/common.h"

struct process;

/*
 * For a process whose threads are all held, before anything is changed in it. False if the rescue
 * has yet to do its work; it will as soon as the threads are let go, and then this can be tried
 * again.
 */
bool leftovers_remove(struct process *process);
