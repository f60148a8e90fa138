/* dlang/compile/declared_provider.h: the provider blocks of a program, for -h and -G. */
#pragma once

#include "dlang/probe.h"

struct program;

struct declared_probe {
	const char *name; /* as written, with its double underscores */

	/* What the traced program passes. The types are spelt as in a cast. */
	struct probe_signature signature;

	struct declared_probe *next;
};

struct declared_provider {
	const char *name;
	struct declared_probe *probes; /* in the order written */
	struct declared_provider *next;
};

/* In the order written; NULL if there are none. The program owns them. */
const struct declared_provider *program_declared_providers(const struct program *program);
