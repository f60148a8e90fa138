/* tracer/providers/syscall_types.h: the names and types of the arguments of system calls. */
#pragma once

#include "dlang/probe.h"

struct decoder;

/* Never NULL: a call that is not known has six longs. It lasts as long as the arena. */
const struct probe_signature *syscall_signature(const struct decoder *decoder, struct arena *arena,
						const char *name, bool is_return);

/* Whether its first argument has this type in D. */
bool syscall_begins_with(const struct decoder *decoder, const char *name, const char *type);
