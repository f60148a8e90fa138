/* cmd/own_probes.h: -h and -G, which turn `provider` blocks into probes for a program's own code.
 */
#pragma once

#include "cmd/run.h"

struct error *own_probes_write_header(struct run *run, void *context);
struct error *own_probes_write_object(struct run *run, void *context);
