/* tracer/providers/syscall_types.h: the names and types of the arguments of system calls. */
#pragma once

#include "dlang/probe.h"

/* Never NULL: a call that is not known has six longs. It lasts as long as the arena. */
const struct probe_signature *syscall_signature(struct arena *arena, const char *name,
						bool is_return);

/* Whether its prototype is known, and begins with this text. */
bool syscall_begins_with(const char *name, const char *type);
