/* tracer/providers/sampler.h: fires a profile-N probe in the threads of all traced processes. */
#pragma once

#include "base/common.h"

struct occurrence;
struct probe;
struct sampler;
struct probes;

/* It starts at once. `spare_clocks` counts the task clocks that all samplers may still open. */
struct sampler *sampler_create(struct probes *probes, const struct probe *probe, uint64_t period_ns,
			       size_t *spare_clocks);
void sampler_destroy(struct sampler *sampler); /* takes NULL too */

void sampler_observe(struct sampler *sampler, const struct occurrence *occurrence);
