/* cmd/own_probes.h: -h and -G, which turn `provider` blocks into probes in a program's code. */
#pragma once

#include "cmd/run.h"

struct error *own_probes_write_header(struct run *run, void *context);
struct error *own_probes_write_object(struct run *run, void *context);
