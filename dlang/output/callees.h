/* dlang/output/callees.h: a runtime's probes, under the names of the script's functions. */
#pragma once

#include "base/map.h"
#include "dlang/probe.h"

struct symbol_id_namer;

/* Zeroed, it is empty and ready. */
struct callees {
	struct arena arena;
	struct map probes;
};

/* A copy of the probe that has the callee's file and function. The same two give the same copy. */
const struct probe *callees_probe(struct callees *callees, const struct symbol_id_namer *namer,
				  const struct probe *probe, uint32_t callee);

void callees_deinit(struct callees *callees);
