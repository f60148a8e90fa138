/*
 * The compiler has marked the routines that use what only the tracer has: most uses of globals,
 * speculations, stacks and most facts. A few more stay with the tracer, because they would give
 * other results in the target: their records are played later there, and their room is fixed.
 */
#include "tracer/engine/jump/site_eligibility.h"

#include "base/text.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/subroutine.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/engine/state.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/step_kind.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/site.h"

/* What is learnt of a predicate or a body. */
struct part {
	bool needs_tracer;
	bool allocates, assigns, writes_globals, reaches_outside;
	struct plan_needs needs;
	uint64_t room; /* more than it can use of any working area */
};

static uint64_t room_for_tuple(const struct probes *probes, struct tuple tuple)
{
	const struct field *fields = program_catalog(probes->program)->fields.items;
	uint64_t room = 2 * WORD;

	for (uint32_t i = tuple.first; i < tuple.first + tuple.count; i++)
		room += 2 * WORD + (fields[i].kind == FIELD_STRING ? probes->options->strsize
								   : fields[i].size);
	return room;
}

static void examine_variable(const struct probes *probes, const struct variable *variable,
			     bool is_written, struct part *part)
{
	part->assigns |= is_written;
	part->room += variable->size + 2 * WORD + room_for_tuple(probes, variable->keys);
	if (variable->scope != SCOPE_GLOBAL)
		return;
	part->writes_globals |= is_written;
	part->needs.reads_globals |= variable->word_area && !is_written;
	part->needs_tracer |= variable->offset / WORD + 2 > MIRRORED_WORDS;
}

static void examine_call(const struct subroutine *subroutine, struct part *part)
{
	/* Its place in the string would be lost at a bail-out. */
	part->needs_tracer |= text_equal(subroutine->name, "strtok");
	part->allocates |= subroutine->traits & SUBROUTINE_ALLOCATES;
}

static void examine_action(const struct probes *probes, const struct action *action,
			   struct part *part)
{
	part->needs_tracer |= !action_only_shows(action) ||
			      session_shows_records_at_once(probes->session) ||
			      probes->options->bufpolicy == BUFPOLICY_FILL;
	part->reaches_outside |= action_reaches_outside(action);
	part->room += room_for_tuple(probes, action->values) + sizeof(struct record_header);
}

static void examine(const struct probes *probes, const struct operation *operation,
		    struct part *part)
{
	const struct catalog *catalog = program_catalog(probes->program);
	int32_t index = operation->immediate;

	switch (operation->opcode) {
	case OP_STORE_VARIABLE:
	case OP_VARIABLE_ADDRESS:
	case OP_LOAD_VARIABLE:
		examine_variable(probes, &catalog->variables.items[index],
				 operation->opcode != OP_LOAD_VARIABLE, part);
		break;
	case OP_AGGREGATE:
		part->needs.aggregates = true;
		part->room += room_for_tuple(probes, catalog->aggregations.items[index].keys);
		break;
	case OP_RECORD:
		part->needs.records = true;
		examine_action(probes, &catalog->actions.items[index], part);
		break;
	case OP_FACT:
		part->needs_tracer |= index == FACT_REGISTER;
		break;
	case OP_TEMPORARY:
		part->room += index + WORD;
		break;
	case OP_CALL:
		examine_call(subroutine_at(index), part);
		__attribute__((fallthrough));
	case OP_LOAD_STRING:
	case OP_STRINGOF:
	case OP_PROBE_NAME:
		part->room += probes->options->strsize + 2 * WORD;
		break;
	default:
		break;
	}
}

bool eligibility_of_routine(const struct jump_engine *engine, const struct routine *routine,
			    enum machine_extent *extent)
{
	struct part predicate = { .needs_tracer = routine->predicate_needs_tracer };
	struct part body = { .needs_tracer = routine->body_needs_tracer };
	struct part *part = &predicate;

	for (uint32_t i = 0; i < routine->length; i++) {
		part = routine->code[i].opcode == OP_BODY ? &body : part;
		examine(engine->probes, &routine->code[i], part);
	}
	if (predicate.needs_tracer || predicate.room > THREAD_BUFFER_WORKING_SIZE)
		return false;
	if (!body.needs_tracer && predicate.room + body.room <= THREAD_BUFFER_WORKING_SIZE) {
		*extent = RUN_WHOLE_CLAUSE;
		return true;
	}

	/* Scratch is not handed over, so the predicate must leave no pointer to it. */
	*extent = RUN_PREDICATE;
	return routine->code[0].opcode != OP_BODY && !(predicate.allocates && predicate.assigns);
}

static struct part examine_probe(const struct jump_engine *engine, const struct probe *probe)
{
	struct part whole = { 0 };

	VECTOR_EACH(routine, &probe->routines)
		for (uint32_t i = 0; i < (*routine)->length; i++)
			examine(engine->probes, &(*routine)->code[i], &whole);
	return whole;
}

struct plan_needs eligibility_needs(const struct jump_engine *engine, const struct probe *probe)
{
	return examine_probe(engine, probe).needs;
}

static const char *eligibility_of_probe(const struct jump_engine *engine,
					const struct recipe *recipe)
{
	struct part whole = examine_probe(engine, recipe->trigger->probe);
	enum machine_extent extent;

	/* Two threads could both pass /!done/ before the tracer ran either's done = 1. */
	if (whole.writes_globals && whole.needs.reads_globals)
		return "its clauses both read and write global variables";

	/* The target could claim that any predicate has held. */
	if (whole.reaches_outside)
		return "a clause calls system() or freopen()";
	VECTOR_EACH(routine, &recipe->trigger->probe->routines)
		if (!eligibility_of_routine(engine, *routine, &extent))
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
