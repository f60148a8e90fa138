/*
 * Bytecode and descriptors are copied as they are. Code arenas keep one copy of equal data, so ten
 * thousand sites of one clause share its code, and an unchanged catalog is not sent again.
 */
#include "tracer/engine/jump/publish.h"

#include <string.h>

#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/output/flow.h"
#include "dlang/runtime/bytes.h"
#include "dlang/session_shared.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/engine/jump/native.h"
#include "tracer/engine/jump/site_eligibility.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/step_kind.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

#define SHARE_ARRAY(engine, items, count)                                                          \
	code_arena_share(&(engine)->arenas, items, (count) * sizeof *(items))
#define SHARE_VECTOR(engine, vector) SHARE_ARRAY(engine, (vector)->items, (vector)->count)

/* The agent must not run into a trap. syscall_probes.c sees to it that it comes to no hook. */
static uintptr_t vdso_function(const struct space *space, const char *name)
{
	VECTOR_EACH(module, &space->modules) {
		bool is_usable = (*module)->is_vdso;

		for (size_t i = 0; is_usable && i < (*module)->sites.count; i++)
			is_usable = !(*module)->sites.items[i]->has_probes;
		if (is_usable)
			return module_symbol_address(*module, name);
	}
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
	globals_publish(engine, &program);
	program.stack_pointer = jump_stack_operand();
	program.frame_pointer = usdt_word_operand(frame_convention.fp_word);
	program.pc_word = frame_convention.pc_word;
	program.syscall_number = jump_syscall_operand();
	for (unsigned i = 0; i < COUNT_OF(program.syscall_arguments); i++)
		program.syscall_arguments[i] = jump_syscall_argument_operand(i);
	program.syscall_result = call_result_operand();
	program.spare_word = jump_spare_operand();
	program.return_address_size = call_return_sp(&(struct registers){ 0 });
	program.cpu_clock_cost_ns = virtual_time_reading_ns();
	program.clock_follows_counter = engine->engines->clock_follows_counter;
	program.numbers_records = session_shows_records_at_once(engine->probes->session) ||
				  engine->probes->defers_calls;
	program.capture_limit = engine->probes->options->decodesize;
	program.has_under = engine->probes->options->under != NULL;
	program.depth = narrow_depth(engine->probes->options);
	program.clock_gettime = (void *)vdso_function(engine->space, "__vdso_clock_gettime");
	program.getcpu = (void *)vdso_function(engine->space, "__vdso_getcpu");
	return SHARE_ARRAY(engine, &program, 1);
}

static const struct variable_plan *publish_variables(struct jump_engine *engine,
						     const struct recipe *recipe)
{
	AUTO_VECTOR VECTOR(struct variable_plan) plans = { 0 };
	struct variable_plan plan;

	VECTOR_EACH(routine, &recipe->trigger->probe->routines)
		for (uint32_t i = 0; i < (*routine)->length; i++)
			if ((*routine)->code[i].opcode == OP_LOCATE &&
			    source_plan_variable(recipe, (*routine)->code[i].immediate, &plan))
				vector_push(&plans, plan);
	engine->reads_variables |= plans.count > 0;
	return SHARE_VECTOR(engine, &plans);
}

/* What the tracer has to keep up for the step from now on. */
static void note_needs(struct jump_engine *engine, const struct recipe *recipe,
		       struct plan_needs needs)
{
	const struct probe *probe = recipe->trigger->probe;

	engine->reads_cpu_time |= needs.reads_cpu_time;
	if (needs.records && !engine->shares_terminal &&
	    session_shows_records_at_once(engine->probes->session))
		engine->shares_terminal = engine->needs_more_hooks = true;
	if (needs.reads_execname && engine->execname == EXECNAME_UNUSED)
		engine->execname = EXECNAME_WANTED;
	if (recipe->kind == STEP_HOLD)
		map_put(&engine->probes->held_by_agent, probe->id, (void *)probe);
}

static void publish_probe(struct jump_engine *engine, const struct recipe *recipe,
			  struct plan_step *step)
{
	const struct probe *probe = recipe->trigger->probe;
	const char *names[] = { probe->name.provider, probe->name.module, probe->name.function,
				probe->name.name };
	AUTO_FREE struct plan_clause *clauses = xcalloc(probe->routines.count + 1, sizeof *clauses);

	for (size_t i = 0; i < probe->routines.count; i++) {
		const struct routine *routine = probe->routines.items[i];

		clauses[i].translation = native_clause(engine, recipe, i);
		clauses[i].routine.code = SHARE_ARRAY(engine, routine->code, routine->length);
		clauses[i].routine.length = routine->length;
		clauses[i].routine.clause_number = routine->clause_number;
	}
	step->probe_id = probe->id;
	step->needs = eligibility_needs(engine, recipe);
	step->is_return = recipe->has_frame && flow_arrow_of(probe) == ARROW_RETURN;
	step->variables = publish_variables(engine, recipe);
	note_needs(engine, recipe, step->needs);
	step->clause_count = probe->routines.count;
	step->clauses = SHARE_ARRAY(engine, clauses, probe->routines.count);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		step->names[i] = SHARE_ARRAY(engine, names[i], strlen(names[i]) + 1);
}

static void fill_step(struct jump_engine *engine, const struct plan_program *program,
		      const struct recipe *recipe, struct plan_step *step)
{
	step->kind = recipe->kind;
	step->program = program;
	step->address = recipe->site ? recipe->site->address : 0;
	step->resume_pc = recipe->resume_pc;
	step->exit_offset = (int32_t)recipe->exit_offset;
	step->lock = recipe->lock;
	step->has_frame = recipe->has_frame;
	step->argument_count = recipe->argument_count;
	step->arguments = SHARE_ARRAY(engine, recipe->arguments, recipe->argument_count);
	if (recipe_has_probe(recipe))
		publish_probe(engine, recipe, step);
}

const struct plan_step *publish_step(struct jump_engine *engine, const struct plan_program *program,
				     const struct recipe *recipe)
{
	AUTO_FREE struct plan_step *step = xcalloc(1, sizeof *step);

	fill_step(engine, program, recipe, step);
	return SHARE_ARRAY(engine, step, 1);
}

uint64_t publish_plan(struct jump_engine *engine, const struct plan_program *program,
		      struct site *site)
{
	size_t count = site_triggers(site)->count;
	AUTO_FREE struct plan_step *steps = xcalloc(count, sizeof *steps);
	struct recipe recipe;

	for (size_t i = 0; i < count; i++) {
		eligibility_of_trigger(engine, site, &site_triggers(site)->items[i], &recipe);
		fill_step(engine, program, &recipe, &steps[i]);
	}

	struct plan plan = { program, SHARE_ARRAY(engine, steps, count), count };
	return (uintptr_t)SHARE_ARRAY(engine, &plan, 1);
}
