/* The dtrace provider: BEGIN and END, which the tracer fires, and ERROR, which the session does. */
#include "tracer/probe/provider.h"
#include "tracer/run/core.h"

static const char *const names[] = { "BEGIN", "END", "ERROR" };

static void *create(struct tracer *tracer)
{
	for (size_t i = 0; i < COUNT_OF(names); i++)
		probe_table_add(&tracer->probes, (struct probe_name){ "dtrace", "", "", names[i] },
				LAYER_TRACER);
	return NULL;
}

static struct error *match_probes(struct match *match)
{
	return match_enable_among(match, match->tracer->probes.probes.items, COUNT_OF(names));
}

const struct provider dtrace_provider = {
	.name = "dtrace",
	.create = create,
	.match = match_probes,
};
