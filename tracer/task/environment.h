/* tracer/task/environment.h: changing the environment of a program that has yet to start. */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct thread;

/*
 * `assignment` is NAME=VALUE. The thread stands where exec left it. False, with nothing changed,
 * if the name is set already or the stack cannot be written.
 */
bool environment_add(struct thread *thread, const char *assignment);

/* Whether that has been done to the thread's program, by this tracer or an earlier one. */
bool environment_was_added(pid_t tid, const char *assignment);
