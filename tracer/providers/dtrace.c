/* The dtrace provider. The tracer fires BEGIN and END, and dlang/session.c fires ERROR. */
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"

static const char *const names[] = { "BEGIN", "END", "ERROR" };

static void *create(struct probes *probes)
{
	for (size_t i = 0; i < COUNT_OF(names); i++)
		probe_table_add(&probes->table, (struct probe_name){ "dtrace", "", "", names[i] },
				LAYER_TRACER);
	return NULL;
}

static struct error *match_probes(struct match *match)
{
	return match_enable_among(match, match->probes->table.probes.items, COUNT_OF(names));
}

const struct provider dtrace_provider = {
	.name = "dtrace",
	.create = create,
	.match = match_probes,
};
