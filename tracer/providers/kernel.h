/* tracer/providers/kernel.h: the providers that only a tracer inside the kernel can have. */
#pragma once

#include "base/common.h"

struct clause;
struct error;
struct probes;

bool clause_needs_kernel(const struct clause *clause);

/* Once all clauses are matched: says which are skipped. Fails if nothing is left to trace. */
struct error *kernel_report_skipped(struct probes *probes);
