/* tracer/run/explain/explain.h: --explain, which shows how the user's own program is being traced.
 */
#pragma once

#include "base/vector.h"

struct buffer;
struct probe;
struct site;
struct tracer;

struct site_list;

/* Appends the probe's sites in the first process that has any. */
void explain_find_sites(const struct tracer *tracer, const struct probe *probe,
			struct site_list *out);

/* Once the traps are planted: what each description matched, its sites and its bytecode. */
void explain_probes(struct tracer *tracer);
