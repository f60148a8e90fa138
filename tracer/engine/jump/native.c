#include "tracer/engine/jump/native.h"

#include <string.h>

#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/engine/jump/translate.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/site.h"

/* Whether an instruction can address what lies so far from the anchor. */
static bool is_within_reach(uint64_t offset)
{
	return offset < INT32_MAX / 2;
}

/* All thread buffers of an address space have one layout, which a forked child keeps. */
static struct translation_setting setting_of(const struct jump_engine *engine)
{
	const struct thread_buffer *buffer = engine->buffers.items[0];
	struct translation_setting setting = {
		.catalog = program_catalog(engine->probes->program),
		.strsize = session_image(engine->probes->session)->strsize,
		.counter_rows = &engine->engines->counter_rows,
		.agent = &engine->agent.at,
		.hit_state = (const uint8_t *)buffer->hit_state - (const uint8_t *)buffer->shared,
		.clock_follows_counter = engine->engines->clock_follows_counter,
		.is_timed = engine->probes->options->stats,
	};

	for (enum area_id id = 0; id < AREA_COUNT; id++) {
		uint64_t start = buffer->areas[id].bytes - (const uint8_t *)buffer->shared;

		/* An area beyond the reach of an instruction counts as empty. */
		if (is_within_reach(start + buffer->areas[id].size))
			setting.areas[id] = (struct range){ start, start + buffer->areas[id].size };
	}
	return setting;
}

static bool needs_only_deltas(const struct jump_engine *engine, const struct recipe *recipe)
{
	struct plan_needs needs = eligibility_needs(engine, recipe);

	needs.aggregates = false;
	return memcmp(&needs, &(struct plan_needs){ 0 }, sizeof needs) == 0;
}

static struct clause_source source_of(const struct jump_engine *engine, const struct recipe *recipe,
				      size_t index)
{
	const struct probe *probe = recipe->trigger->probe;
	const struct routine *routine = probe->routines.items[index];

	return (struct clause_source){ .routine = routine,
				       .extent = eligibility_extent(engine, recipe, routine),
				       .arguments = recipe->arguments,
				       .argument_count = recipe->argument_count,
				       .names = { probe->name.provider, probe->name.module,
						  probe->name.function, probe->name.name },
				       .recipe = recipe,
				       .is_first = index == 0,
				       .is_plain = needs_only_deltas(engine, recipe) };
}

machine_translation *native_clause(struct jump_engine *engine, const struct recipe *recipe,
				   size_t index)
{
	struct translation_setting setting = setting_of(engine);
	struct clause_source source = source_of(engine, recipe, index);
	AUTO_BUFFER struct buffer code = { 0 };

	translate_clause(&setting, &source, &code);
	return code_arena_share(&engine->arenas, code.bytes, code.length);
}

static bool works_only_under(const struct recipe *recipe)
{
	return recipe->kind == STEP_END_UNDER ||
	       (recipe->kind == STEP_PROBE && recipe->lock.action == LOCK_UNCONCERNED);
}

/* False if the site can have no shortcut. */
static bool translate_site(struct jump_engine *engine, const struct recipe *recipes, size_t count,
			   struct buffer *out)
{
	struct translation_setting setting = setting_of(engine);
	AUTO_VECTOR VECTOR(struct clause_source) clauses = { 0 };
	bool has_only_probes = true, is_idle_outside_under = engine->probes->options->under &&
							     is_within_reach(setting.hit_state);

	for (size_t i = 0; i < count; i++) {
		has_only_probes &= recipes[i].kind == STEP_PROBE;
		is_idle_outside_under &= works_only_under(&recipes[i]);
	}
	if (is_idle_outside_under) {
		translate_outside_under(&setting, out);
		return true;
	}
	for (size_t i = 0; has_only_probes && i < count; i++)
		for (size_t k = 0; k < recipes[i].trigger->probe->routines.count; k++)
			vector_push(&clauses, source_of(engine, &recipes[i], k));
	return has_only_probes && translate_shortcut(&setting, clauses.items, clauses.count, out);
}

uint64_t native_entry(struct jump_engine *engine, struct site *site)
{
	size_t count = site_triggers(site)->count;
	AUTO_FREE struct recipe *recipes = xcalloc(count, sizeof *recipes);
	AUTO_BUFFER struct buffer code = { 0 };

	for (size_t i = 0; i < count; i++)
		eligibility_of_trigger(engine, site, &site_triggers(site)->items[i], &recipes[i]);
	if (!translate_site(engine, recipes, count, &code))
		return engine->agent.at.entry;
	return (uintptr_t)code_arena_share(&engine->arenas, code.bytes, code.length);
}
