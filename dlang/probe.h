/* dlang/probe.h: a probe as D sees it: an ID, four names, argument types and clauses to run. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct routine;

/* A probe's name, or a description, in which each field is a glob. No field is NULL. */
struct probe_name {
	const char *provider, *module, *function, *name;
};

struct probe_argument {
	const char *name; /* NULL if it has none */
	const char *type; /* as D spells it: "int", "string", "psinfo_t *" */
};

/* The types of args[]. Probes that share one by address share their compiled clauses. */
struct probe_signature {
	size_t count;
	const struct probe_argument *arguments;
};

/* Which part of the software stack a probe watches. */
enum probe_layer { LAYER_TRACER, LAYER_PROGRAM, LAYER_LIBRARY, LAYER_SYSCALL, LAYER_RUNTIME };

enum { PROBE_BEGIN = 1, PROBE_END, PROBE_ERROR };

struct probe {
	uint32_t id;
	struct probe_name name;
	enum probe_layer layer;
	const struct probe_signature *signature; /* NULL if it has no typed arguments */
	bool stands_in_function;            /* so args[] are that function's: see dlang/target.h */
	const char *declaration, *position; /* of that function, once a listing has asked */
	VECTOR(const struct routine *) routines; /* in clause order; empty if not enabled */
};

/* Probes outlive their processes, since records name them by ID. A zeroed table is ready. */
struct probe_table {
	struct arena arena;
	VECTOR(struct probe *) probes;
};

/* Gives the next ID. The strings are borrowed; the table's arena may hold them. */
struct probe *probe_table_add(struct probe_table *table, struct probe_name name,
			      enum probe_layer layer);

/* NULL for an unknown ID. */
struct probe *probe_table_find(const struct probe_table *table, uint32_t id);

void probe_table_deinit(struct probe_table *table);

bool probe_name_matches(const struct probe_name *description, const struct probe_name *name);
