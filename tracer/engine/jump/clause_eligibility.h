/*
 * tracer/engine/jump/clause_eligibility.h: how much of a clause the agent can run in the target.
 *
 * The answer depends on the clause's bytecode and its setting alone.
 */
#pragma once

#include "tracer/engine/jump/agent/plan.h"

struct catalog;
struct options;
struct recipe;

enum agent_share {
	AGENT_RUNS_NOTHING,
	AGENT_RUNS_PREDICATE, /* and bails out to the tracer whenever that holds */
	AGENT_RUNS_ALL,
};

struct clause_setting {
	const struct catalog *catalog;
	const struct options *options;
	bool shows_records_at_once;
	bool has_script_frames; /* a stack that the program takes may have some */
	const struct recipe
		*recipe; /* of the site at which the program's variables are sought; or NULL */
};

struct clause_eligibility {
	enum agent_share share;
	const char *obstacle; /* why that is not all of it */

	/* Of the whole clause, wherever it runs. */
	struct plan_needs needs;
	bool uses_self, reaches_outside;
};

struct clause_eligibility eligibility_of_clause(const struct clause_setting *setting,
						const struct routine *routine);
