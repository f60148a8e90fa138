/* tracer/run/startup.h: running a new command up to the point at which its probes are armed. */
#pragma once

#include <sys/types.h>

#include "dlang/options.h"

struct error;
struct tracer;

/* Runs a held command on to that point, unless it is there already, and holds it again. */
struct error *startup_advance(struct tracer *tracer, pid_t pid, enum evaltime point);
