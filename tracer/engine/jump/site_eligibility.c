/* A site can become a jump only if the agent can take a part in each of its triggers. */
#include "tracer/engine/jump/site_eligibility.h"

#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/clause_eligibility.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/state.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/site.h"

static struct clause_eligibility examine_clause(const struct jump_engine *engine,
						const struct routine *routine)
{
	const struct probes *probes = engine->probes;
	struct clause_setting setting = { program_catalog(probes->program), probes->options,
					  probes->session &&
						  session_shows_records_at_once(probes->session) };

	return eligibility_of_clause(&setting, routine);
}

enum machine_extent eligibility_extent(const struct jump_engine *engine,
				       const struct routine *routine)
{
	return examine_clause(engine, routine).share == AGENT_RUNS_ALL ? RUN_WHOLE_CLAUSE
								       : RUN_PREDICATE;
}

/* What any of its clauses does, and the least share that the agent has in any. */
static struct clause_eligibility examine_probe(const struct jump_engine *engine,
					       const struct probe *probe)
{
	struct clause_eligibility all = { .share = AGENT_RUNS_ALL };

	VECTOR_EACH(routine, &probe->routines) {
		struct clause_eligibility one = examine_clause(engine, *routine);

		all.share = LESSER(all.share, one.share);
		all.needs.reads_globals |= one.needs.reads_globals;
		all.needs.aggregates |= one.needs.aggregates;
		all.needs.records |= one.needs.records;
		all.writes_globals |= one.writes_globals;
		all.reaches_outside |= one.reaches_outside;
	}
	return all;
}

struct plan_needs eligibility_needs(const struct jump_engine *engine, const struct probe *probe)
{
	return examine_probe(engine, probe).needs;
}

static const char *eligibility_of_probe(const struct jump_engine *engine,
					const struct recipe *recipe)
{
	struct clause_eligibility all = examine_probe(engine, recipe->trigger->probe);

	/* Two threads could both pass /!done/ before the tracer ran either's done = 1. */
	if (all.writes_globals && all.needs.reads_globals)
		return "its clauses both read and write global variables";

	/* A hostile target could claim that any predicate has held, and so have the body run. */
	if (all.reaches_outside)
		return "a clause calls system() or freopen()";
	if (all.share == AGENT_RUNS_NOTHING)
		return "a clause needs the tracer at every hit";
	for (size_t i = 0; i < HIT_ARGUMENTS; i++) /* those that it leaves out have size 0 */
		if (recipe_reads_argument(recipe, i) &&
		    (recipe->arguments[i].size == 0 ||
		     !jump_operand_is_saved(&recipe->arguments[i])))
			return "only the tracer can read one of its arguments";
	return NULL;
}

const char *eligibility_of_trigger(struct jump_engine *engine, struct site *site,
				   const struct trigger *trigger, struct recipe *out)
{
	*out = (struct recipe){ .space = engine->space, .site = site, .trigger = trigger };
	if (!trigger->kind->describe)
		return "only the tracer can do its work";

	const char *refusal = trigger->kind->describe(out);
	return refusal || out->kind != STEP_PROBE ? refusal : eligibility_of_probe(engine, out);
}

const char *eligibility_of_site(struct jump_engine *engine, struct site *site)
{
	const char *refusal = engine->refusal ? engine->refusal : engine_site(site)->must_trap;
	struct recipe recipe;

	if (!refusal && !site->planted && !site->jumps)
		refusal = "its code cannot be changed";
	if (!refusal && site->is_rewritable)
		refusal = "the program can write to its code";
	for (size_t i = 0; i < site_triggers(site)->count && !refusal; i++)
		refusal = eligibility_of_trigger(engine, site, &site_triggers(site)->items[i],
						 &recipe);
	return refusal;
}

bool site_awaits_syscall(struct jump_engine *engine, struct site *site)
{
	struct recipe recipe;

	return site_triggers(site)->count == 1 &&
	       !eligibility_of_trigger(engine, site, site_triggers(site)->items, &recipe) &&
	       recipe.kind == STEP_SYSCALL;
}

bool site_reads_clock(const struct jump_engine *engine, const struct site *site)
{
	VECTOR_EACH(trigger, site_triggers(site)) {
		if (!trigger->probe)
			continue;
		if (options_show_call_times(engine->probes->options))
			return true;
		VECTOR_EACH(routine, &trigger->probe->routines)
			if (routine_reads_clock(*routine))
				return true;
	}
	return false;
}
