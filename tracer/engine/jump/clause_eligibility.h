/*
 * tracer/engine/jump/clause_eligibility.h: how much of a clause the agent can run in the target.
 *
 * The answer depends on the clause's bytecode and the options alone, not on any process.
 */
#pragma once

#include "tracer/engine/jump/agent/plan.h"

struct catalog;
struct options;

/* What keeps a predicate or a body in the tracer. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_FACT,        /* by its row in dlang/runtime/fact.h */
	OBSTACLE_SUBROUTINE,  /* by its row in dlang/runtime/subroutine.c */
	OBSTACLE_ACTION,      /* it does more than show values */
	OBSTACLE_LATE_RECORD, /* the agent's records are played later, and this run cannot wait */
	OBSTACLE_GLOBAL,      /* the agent has only a read-only copy of the first integer globals */
	OBSTACLE_SYMBOL,      /* only the tracer unwinds stacks and gives out symbol IDs */
	OBSTACLE_DEBUG_INFO,  /* only the tracer can locate a variable of the traced program */
	OBSTACLE_SCRATCH,     /* a pointer to scratch memory would not survive a bail-out */
	OBSTACLE_ROOM, /* it might outgrow the thread buffer, whose areas have a fixed size */
};

enum agent_share {
	AGENT_RUNS_NOTHING,
	AGENT_RUNS_PREDICATE, /* and bails out to the tracer whenever that holds */
	AGENT_RUNS_ALL,
};

struct clause_setting {
	const struct catalog *catalog;
	const struct options *options;
	bool shows_records_at_once;
};

struct clause_eligibility {
	enum agent_share share;
	enum obstacle obstacle; /* why the share is no larger */

	/* Of the whole clause, wherever it runs. */
	struct plan_needs needs;
	bool writes_globals, reaches_outside;
};

struct clause_eligibility eligibility_of_clause(const struct clause_setting *setting,
						const struct routine *routine);
