/*
 * Bytecode and descriptors are copied as they are. Code arenas keep one copy of equal data, so ten
 * thousand sites of one clause share its code, and an unchanged catalog is not sent again.
 */
#include "tracer/engine/jump/publish.h"

#include <string.h>

#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/runtime/bytes.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/step_kind.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

#define SHARE_ARRAY(engine, items, count)                                                          \
	code_arena_share(&(engine)->arenas, items, (count) * sizeof *(items))
#define SHARE_VECTOR(engine, vector) SHARE_ARRAY(engine, (vector)->items, (vector)->count)

/* The agent must not run into a trap. */
static uintptr_t vdso_function(const struct space *space, const char *name)
{
	VECTOR_EACH(module, &space->modules)
		if ((*module)->is_vdso && (*module)->sites.count == 0)
			return module_symbol_address(*module, name);
	return 0;
}

const struct plan_program *publish_program(struct jump_engine *engine)
{
	const struct catalog *catalog = program_catalog(engine->probes->program);
	const struct buffer *constants = &catalog->constants;
	struct plan_program program;

	memset(&program, 0, sizeof program);
	program.image = *session_image(engine->probes->session);
	program.image.fields = SHARE_VECTOR(engine, &catalog->fields);
	program.image.variables = SHARE_VECTOR(engine, &catalog->variables);
	program.image.aggregations = SHARE_VECTOR(engine, &catalog->aggregations);
	program.image.actions = SHARE_VECTOR(engine, &catalog->actions);
	program.constants.bytes = SHARE_ARRAY(engine, constants->bytes, constants->length);
	program.constants.size = constants->length;
	program.global_words = LESSER(catalog->scope_sizes[SCOPE_GLOBAL] / WORD, MIRRORED_WORDS);
	program.stack_pointer = jump_stack_operand();
	program.syscall_number = jump_syscall_operand();
	for (unsigned i = 0; i < COUNT_OF(program.syscall_arguments); i++)
		program.syscall_arguments[i] = jump_syscall_argument_operand(i);
	program.clock_gettime = (void *)vdso_function(engine->space, "__vdso_clock_gettime");
	program.getcpu = (void *)vdso_function(engine->space, "__vdso_getcpu");
	return SHARE_ARRAY(engine, &program, 1);
}

static void publish_probe(struct jump_engine *engine, const struct probe *probe,
			  struct plan_step *step)
{
	const char *names[] = { probe->name.provider, probe->name.module, probe->name.function,
				probe->name.name };
	AUTO_FREE struct plan_clause *clauses = xcalloc(probe->routines.count + 1, sizeof *clauses);

	for (size_t i = 0; i < probe->routines.count; i++) {
		const struct routine *routine = probe->routines.items[i];

		clauses[i].extent = eligibility_extent(engine, routine);
		clauses[i].routine.code = SHARE_ARRAY(engine, routine->code, routine->length);
		clauses[i].routine.length = routine->length;
		clauses[i].routine.clause_number = routine->clause_number;
	}
	step->probe_id = probe->id;
	step->needs = eligibility_needs(engine, probe);
	step->clause_count = probe->routines.count;
	step->clauses = SHARE_ARRAY(engine, clauses, probe->routines.count);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		step->names[i] = SHARE_ARRAY(engine, names[i], strlen(names[i]) + 1);
}

static void publish_step(struct jump_engine *engine, const struct recipe *recipe,
			 struct plan_step *step)
{
	step->kind = recipe->kind;
	step->has_frame = recipe->has_frame;
	step->argument_count = recipe->argument_count;
	step->arguments = SHARE_ARRAY(engine, recipe->arguments, recipe->argument_count);
	if (recipe->kind == STEP_PROBE)
		publish_probe(engine, recipe->trigger->probe, step);
}

uint64_t publish_plan(struct jump_engine *engine, const struct plan_program *program,
		      struct site *site)
{
	size_t count = site_triggers(site)->count;
	AUTO_FREE struct plan_step *steps = xcalloc(count, sizeof *steps);
	struct recipe recipe;

	for (size_t i = 0; i < count; i++) {
		eligibility_of_trigger(engine, site, &site_triggers(site)->items[i], &recipe);
		publish_step(engine, &recipe, &steps[i]);
	}

	struct plan plan = { program, SHARE_ARRAY(engine, steps, count), count };
	return (uintptr_t)SHARE_ARRAY(engine, &plan, 1);
}
