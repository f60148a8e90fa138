/* tracer/run/explain/explain.h: --explain, which shows how the user's own program is traced. */
#pragma once

struct probe;
struct site_list;
struct space;
struct tracer;

/*
 * Appends the probe's sites in the first address space that has any, and returns that space or
 * NULL. With no probe, it finds the sites of the tracer's own hooks.
 */
struct space *explain_find_sites(const struct tracer *tracer, const struct probe *probe,
				 struct site_list *out);

/* Once the traps are planted: shows what each description matched, its sites and its bytecode. */
void explain_probes(struct tracer *tracer);
