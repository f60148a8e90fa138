/* A site can become a jump only if the agent can take a part in each of its triggers. */
#include "tracer/engine/jump/site_eligibility.h"

#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/clause_eligibility.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/state.h"
#include "tracer/probe/goroutine.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/site.h"

/* Only on a terminal do the agent's records keep their order among threads, as a lock's events
 * must. */
static bool needs_records_at_once(const struct probes *probes, const struct routine *routine)
{
	return text_starts_with(routine_clause(routine)->description.provider, LOCK_PROVIDER) &&
	       !(probes->session && session_shows_records_at_once(probes->session));
}

static struct clause_eligibility examine_clause(const struct jump_engine *engine,
						const struct recipe *recipe,
						const struct routine *routine)
{
	const struct probes *probes = engine->probes;
	struct clause_setting setting = { program_catalog(probes->program), probes->options,
					  needs_records_at_once(probes, routine),
					  script_may_have_frames(engine->space), recipe };

	return eligibility_of_clause(&setting, routine);
}

enum machine_extent eligibility_extent(const struct jump_engine *engine,
				       const struct recipe *recipe, const struct routine *routine)
{
	return examine_clause(engine, recipe, routine).share == AGENT_RUNS_ALL ? RUN_WHOLE_CLAUSE
									       : RUN_PREDICATE;
}

/* What any of its clauses does, and the least share that the agent has in any. */
static struct clause_eligibility examine_probe(const struct jump_engine *engine,
					       const struct recipe *recipe)
{
	struct clause_eligibility all = { .share = AGENT_RUNS_ALL,
					  .needs.is_narrowed =
						  narrow_is_wanted(engine->probes->options) };

	VECTOR_EACH(routine, &recipe->trigger->probe->routines) {
		struct clause_eligibility one = examine_clause(engine, recipe, *routine);

		all.share = LESSER(all.share, one.share);
		all.needs.reads_globals |= one.needs.reads_globals;
		all.needs.locks_globals |= one.needs.locks_globals;
		all.needs.changes_copied_words |= one.needs.changes_copied_words;
		all.needs.uses_global_elements |= one.needs.uses_global_elements;
		all.needs.aggregates |= one.needs.aggregates;
		all.needs.records |= one.needs.records;
		all.needs.reads_execname |= one.needs.reads_execname;
		all.needs.reads_cpu_time |= one.needs.reads_cpu_time;
		all.uses_self |= one.uses_self;
		all.reaches_outside |= one.reaches_outside;
	}
	return all;
}

struct plan_needs eligibility_needs(const struct jump_engine *engine, const struct recipe *recipe)
{
	return examine_probe(engine, recipe).needs;
}

const char *eligibility_of_probe(const struct jump_engine *engine, const struct recipe *recipe)
{
	struct clause_eligibility all = examine_probe(engine, recipe);

	if ((all.needs.reads_globals || all.needs.locks_globals) && engine->globals.refusal)
		return engine->globals.refusal;

	if (all.needs.reads_execname && engine->execname == EXECNAME_UNKNOWN)
		return "the process can change its name unseen";
	if (narrow_leaves_out(engine->probes->options, recipe->trigger->probe))
		return "only the tracer follows the dynamic linker's lookups";

	/* A hostile target could claim that any predicate has held, and so have the body run. */
	if (all.reaches_outside)
		return "a clause calls system() or freopen()";
	if (all.uses_self && space_has_goroutines(engine->space))
		return "only the tracer has the self-> variables of goroutines";
	return all.share == AGENT_RUNS_NOTHING ? "a clause needs the tracer at every hit" : NULL;
}

static const char *eligibility_of_arguments(const struct recipe *recipe)
{
	for (size_t i = 0; i < HIT_ARGUMENTS; i++) /* those that it leaves out have size 0 */
		if (recipe->lock.action != LOCK_FIRE && recipe_reads_argument(recipe, i) &&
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
	return refusal || !recipe_has_probe(out) ? refusal : eligibility_of_probe(engine, out) ?: eligibility_of_arguments(out);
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

	VECTOR_EACH(trigger, site_triggers(site))
		if (eligibility_of_trigger(engine, site, trigger, &recipe) || !recipe.may_repeat)
			return false;
	return site_triggers(site)->count > 0;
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

struct clause_prospect engine_clause_prospect(struct space *space, struct site *site,
					      const struct probe *probe,
					      const struct routine *routine)
{
	struct jump_engine *engine = jump_engine_need(space);
	struct recipe recipe = { .space = space };

	for (size_t i = 0; site && i < site_triggers(site)->count; i++)
		if (site_triggers(site)->items[i].probe == probe)
			eligibility_of_trigger(engine, site, &site_triggers(site)->items[i],
					       &recipe);

	struct clause_eligibility found = examine_clause(engine, &recipe, routine);
	return (struct clause_prospect){ eligibility_of_run(engine->engines) ?: found.obstacle,
					 !eligibility_of_run(engine->engines) &&
						 found.share == AGENT_RUNS_PREDICATE };
}
