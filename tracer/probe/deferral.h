/* tracer/probe/deferral.h: which probes of a system call can fire after its thread has gone on. */
#pragma once

#include "base/common.h"

struct probe;
struct probes;

/* Whether the options and the rest of the script let any. */
bool deferral_suits_run(const struct probes *probes);

/* Whether its clauses need no more of the thread than a struct logged_call has. */
bool deferral_suits_probe(const struct probes *probes, const struct probe *probe);
