/* tracer/engine/jump/site_eligibility.h: whether a site's triggers can run inside the target. */
#pragma once

#include "tracer/engine/jump/agent/plan.h"
#include "tracer/probe/recipe.h"

struct jump_engine;
struct probe;
struct routine;

/* Why the site has to stay a trap whatever its code is like, or NULL. */
const char *eligibility_of_site(struct jump_engine *engine, struct site *site);

/* Fills in the recipe for one of its triggers, or says why there is none. */
const char *eligibility_of_trigger(struct jump_engine *engine, struct site *site,
				   const struct trigger *trigger, struct recipe *out);

/* These two are for a probe of an eligible site: what the agent runs, and what it prepares for. */
enum machine_extent eligibility_extent(const struct jump_engine *engine,
				       const struct recipe *recipe, const struct routine *routine);
struct plan_needs eligibility_needs(const struct jump_engine *engine, const struct recipe *recipe);

/* Why the agent cannot run the clauses of the recipe's probe, whatever their arguments; or NULL. */
const char *eligibility_of_probe(const struct jump_engine *engine, const struct recipe *recipe);

/* Whether its triggers may all run twice, as they must if it is a system call's. */
bool site_awaits_syscall(struct jump_engine *engine, struct site *site);

bool site_reads_clock(const struct jump_engine *engine, const struct site *site);
