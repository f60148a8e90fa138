/*
 * An instruction keeps its clause in the tracer unless examine() knows that the agent can run it.
 */
#include "tracer/engine/jump/clause_eligibility.h"

#include "dlang/catalog.h"
#include "dlang/options.h"
#include "dlang/runtime/bytes.h"
#include "dlang/runtime/pack.h"
#include "dlang/runtime/record.h"
#include "dlang/runtime/subroutine.h"
#include "tracer/engine/jump/agent/shared.h"
#include "tracer/engine/jump/thread_buffer.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/source.h"

static const char script_frames[] = "it takes a stack that may have the frames of a script";
static const char of_kernel[] = "it reads a built-in variable that only the tracer can fetch";
static const char too_large[] = "its strings or structs are too large for a thread buffer";

/* What is learnt of a predicate or a body. */
struct clause_part {
	const struct clause_setting *setting;
	const struct routine *routine;
	struct clause_eligibility *whole;
	const char *obstacle; /* the first thing in it that needs the tracer */
	bool allocates, assigns;
	uint64_t room; /* more than it can use of any working area */
};

static void require(struct clause_part *part, bool condition, const char *obstacle)
{
	if (!condition && !part->obstacle)
		part->obstacle = obstacle;
}

static uint64_t room_for_string(const struct clause_part *part)
{
	return part->setting->options->strsize + 2 * WORD;
}

static uint64_t room_for_field(const struct clause_part *part, const struct field *field)
{
	if (field->kind == FIELD_STRING)
		return room_for_string(part);
	return (uint64_t)field->size * (field->kind == FIELD_STACK ? WORD : 1) + 2 * WORD;
}

static void examine_tuple(struct clause_part *part, struct tuple tuple)
{
	part->room += 2 * WORD;
	for (uint32_t i = 0; i < tuple.count; i++) {
		const struct field *field = &part->setting->catalog->fields.items[tuple.first + i];

		require(part, field->kind != FIELD_STACK || !part->setting->has_script_frames,
			script_frames);
		require(part, !field->rendering, "it shows what a container holds");
		part->room += room_for_field(part, field);
	}
}

static void examine_variable(struct clause_part *part, const struct variable *variable,
			     bool is_written)
{
	part->assigns |= is_written;
	part->room += variable->size + 2 * WORD;
	examine_tuple(part, variable->keys);
	part->whole->uses_self |= variable->scope == SCOPE_THREAD;
	if (variable->scope != SCOPE_GLOBAL)
		return;

	struct plan_needs *needs = &part->whole->needs;
	bool is_copied = variable->word_area && variable->offset / WORD + 2 <= COPIED_WORDS;

	needs->reads_globals |= is_copied && !is_written;
	needs->locks_globals |= is_written || !is_copied;
	needs->changes_copied_words |= is_copied && is_written;
	needs->uses_global_elements |= variable->keys.count > 0;
}

static void use_speculations(struct clause_part *part)
{
	part->whole->needs.locks_globals = part->whole->needs.uses_global_elements = true;
}

static void examine_call(struct clause_part *part, const struct subroutine *subroutine)
{
	require(part, subroutine->host == SUBROUTINE_ANYWHERE,
		"it calls a function that only the tracer has");
	require(part,
		!(subroutine->traits & SUBROUTINE_READS_SCRIPT && part->setting->has_script_frames),
		script_frames);
	if (subroutine->traits & SUBROUTINE_SPECULATES)
		use_speculations(part);
	part->allocates |= subroutine->traits & SUBROUTINE_ALLOCATES;
	part->room += room_for_string(part);
}

/* The agent's records are played later, and some runs cannot wait for that. */
static void examine_output(struct clause_part *part)
{
	const struct clause_setting *setting = part->setting;

	require(part,
		!setting->shows_records_at_once && setting->options->bufpolicy != BUFPOLICY_FILL,
		"its output cannot wait");
	part->whole->needs.records = true;
}

/* A speculation may hold records of any clause. */
static bool all_records_fit_ring(const struct clause_part *part)
{
	struct clause_part all = *part;

	all.room = 0;
	all.obstacle = NULL;
	VECTOR_EACH(action, &part->setting->catalog->actions)
		examine_tuple(&all, action->values);
	return !all.obstacle && all.room + sizeof(struct record_header) <= RING_SIZE;
}

static void examine_action(struct clause_part *part, const struct action *action)
{
	require(part, action_reach(action) == REACH_OUTPUT,
		"it has an action that does more than print");
	examine_output(part);
	part->whole->reaches_outside |= action_reach(action) == REACH_OUTSIDE;
	part->room += sizeof(struct record_header);
	examine_tuple(part, action->values);
}

static bool can_locate(const struct recipe *recipe, uint32_t id)
{
	struct variable_plan plan;
	bool is_saved = recipe && source_plan_variable(recipe, id, &plan) &&
			(plan.part_count > 0 || jump_operand_is_saved(&plan.address));

	for (uint32_t i = 0; is_saved && i < plan.part_count; i++)
		is_saved = jump_operand_is_saved(&plan.parts[i].operand);
	return is_saved;
}

/* The agent has the general registers and the pc, so an index of uregs[] must be known for one. */
static bool asks_for_saved_register(const struct clause_part *part, const struct operation *fact)
{
	const struct operation *index = fact - 1;

	if (index->opcode != OP_INTEGER || index->a != fact->b ||
	    routine_jumps_to(part->routine, fact) || index->immediate < 0 ||
	    index->immediate > INT8_MAX)
		return false;

	/* At the stops of a system call, the kernel has changed some. */
	if (part->setting->recipe && !part->setting->recipe->site)
		return false;

	struct usdt_operand operand = usdt_word_operand(index->immediate);
	return (unsigned)index->immediate == frame_convention.pc_word ||
	       jump_operand_is_saved(&operand);
}

static void examine(struct clause_part *part, const struct operation *operation)
{
	const struct catalog *catalog = part->setting->catalog;
	int32_t index = operation->immediate;

	switch (operation->opcode) {
	case OP_END ... OP_CONSTANT: /* control flow and constants */
	case OP_ADD ... OP_COPY:     /* arithmetic, comparisons, loads and stores */
	case OP_STORE_STRING:
	case OP_TIMESTAMP:
	case OP_PROBE_ID:
		break;
	case OP_TEMPORARY:
		part->room += index + WORD;
		break;
	case OP_LOAD_STRING:
	case OP_STRINGOF:
	case OP_PROBE_NAME:
		part->room += room_for_string(part);
		break;
	case OP_LOAD_VARIABLE:
	case OP_STORE_VARIABLE:
	case OP_VARIABLE_ADDRESS:
		examine_variable(part, &catalog->variables.items[index],
				 operation->opcode != OP_LOAD_VARIABLE);
		break;
	case OP_FACT:
		require(part, fact_is_in_agent(index), of_kernel);
		require(part, index != FACT_REGISTER || asks_for_saved_register(part, operation),
			"it reads a register that a jump does not save");
		part->whole->needs.reads_cpu_time |= index == FACT_VTIMESTAMP;
		break;
	case OP_TEXT_FACT:
		require(part, text_fact_is_in_agent(index), of_kernel);
		part->whole->needs.reads_execname |= index == TEXT_EXECNAME;
		part->room += room_for_string(part);
		break;
	case OP_LOCATE:
		require(part, can_locate(part->setting->recipe, index),
			"it reads a variable of the program that only the tracer can find");
		break;
	case OP_CALL:
		examine_call(part, subroutine_at(index));
		break;
	case OP_AGGREGATE:
		part->whole->needs.aggregates = true;
		examine_tuple(part, catalog->aggregations.items[index].keys);
		break;
	case OP_RECORD:
		examine_action(part, &catalog->actions.items[index]);
		break;
	case OP_COMMIT:
		require(part, all_records_fit_ring(part), "it may commit a very large record");
		examine_output(part);
		use_speculations(part);
		break;
	case OP_SPECULATE:
	case OP_DISCARD:
		use_speculations(part);
		break;
	case OP_CONTENTS:
		require(part, false, "it shows what a container holds");
		break;
	default:
		require(part, false, "it ends the run or acts on the process");
	}
}

struct clause_eligibility eligibility_of_clause(const struct clause_setting *setting,
						const struct routine *routine)
{
	struct clause_eligibility whole = { 0 };
	struct clause_part predicate = { .setting = setting, .routine = routine, .whole = &whole },
			   body = predicate;
	struct clause_part *part = &predicate;

	for (uint32_t i = 0; i < routine->length; i++) {
		part = routine->code[i].opcode == OP_BODY ? &body : part;
		examine(part, &routine->code[i]);
	}

	/* A pointer to scratch memory would not survive a bail-out. */
	require(&predicate, !routine->keeps_scratch, "it keeps scratch memory for a later clause");

	/* The areas of a thread buffer have a fixed size. */
	require(&predicate, predicate.room <= THREAD_BUFFER_WORKING_SIZE, too_large);
	require(&body, predicate.room + body.room <= THREAD_BUFFER_WORKING_SIZE, too_large);

	/* The tracer's half of a divided clause cannot see the scratch memory of the agent's. */
	if (body.obstacle)
		require(&predicate, !(predicate.allocates && predicate.assigns), body.obstacle);

	whole.obstacle = predicate.obstacle ?: body.obstacle;
	if (!whole.obstacle)
		whole.share = AGENT_RUNS_ALL;
	else if (!predicate.obstacle && routine->code[0].opcode != OP_BODY)
		whole.share = AGENT_RUNS_PREDICATE;
	return whole;
}
