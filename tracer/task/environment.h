/* tracer/task/environment.h: changing the environment of a program that has yet to start. */
#pragma once

#include "base/common.h"

struct thread;

/*
 * `assignment` is NAME=VALUE. The thread stands where exec left it. False, with nothing changed,
 * if the name is set already or the stack cannot be written.
 */
bool environment_add(struct thread *thread, const char *assignment);
