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

/* What is learnt of a predicate or a body. */
struct clause_part {
	const struct clause_setting *setting;
	struct clause_eligibility *whole;
	enum obstacle obstacle; /* the first */
	bool allocates, assigns;
	uint64_t room; /* more than it can use of any working area */
};

static void require(struct clause_part *part, bool condition, enum obstacle otherwise)
{
	if (!condition && !part->obstacle)
		part->obstacle = otherwise;
}

static uint64_t room_for_string(const struct clause_part *part)
{
	return part->setting->options->strsize + 2 * WORD;
}

static void examine_tuple(struct clause_part *part, struct tuple tuple)
{
	part->room += 2 * WORD;
	for (uint32_t i = 0; i < tuple.count; i++) {
		const struct field *field = &part->setting->catalog->fields.items[tuple.first + i];

		require(part, field->kind != FIELD_STACK && !field_is_symbol_id(field),
			OBSTACLE_SYMBOL);
		part->room += field->kind == FIELD_STRING ? room_for_string(part)
							  : field->size + 2 * WORD;
	}
}

static void examine_variable(struct clause_part *part, const struct variable *variable,
			     bool is_written)
{
	part->assigns |= is_written;
	part->room += variable->size + 2 * WORD;
	examine_tuple(part, variable->keys);
	if (variable->scope != SCOPE_GLOBAL)
		return;

	bool reads_word = variable->word_area && !is_written;
	part->whole->writes_globals |= is_written;
	part->whole->needs.reads_globals |= reads_word;
	require(part, reads_word && variable->offset / WORD + 2 <= MIRRORED_WORDS, OBSTACLE_GLOBAL);
}

static void examine_call(struct clause_part *part, const struct subroutine *subroutine)
{
	require(part, subroutine->host == SUBROUTINE_ANYWHERE, OBSTACLE_SUBROUTINE);
	part->allocates |= subroutine->traits & SUBROUTINE_ALLOCATES;
	part->room += room_for_string(part);
}

static void examine_action(struct clause_part *part, const struct action *action)
{
	const struct clause_setting *setting = part->setting;

	require(part, action_reach(action) == REACH_OUTPUT, OBSTACLE_ACTION);
	require(part,
		!setting->shows_records_at_once && setting->options->bufpolicy != BUFPOLICY_FILL,
		OBSTACLE_LATE_RECORD);
	part->whole->needs.records = true;
	part->whole->reaches_outside |= action_reach(action) == REACH_OUTSIDE;
	part->room += sizeof(struct record_header);
	examine_tuple(part, action->values);
}

static void examine(struct clause_part *part, const struct operation *operation)
{
	const struct catalog *catalog = part->setting->catalog;
	int32_t index = operation->immediate;

	switch (operation->opcode) {
	case OP_END ... OP_CONSTANT: /* control flow and constants */
	case OP_ADD ... OP_COPY:     /* arithmetic, comparisons, loads and stores */
	case OP_STORE_STRING:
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
		require(part, fact_is_in_agent(index), OBSTACLE_FACT);
		break;
	case OP_TIMESTAMP:
		require(part, fact_is_in_agent(FACT_TIMESTAMP), OBSTACLE_FACT);
		break;
	case OP_TEXT_FACT:
		require(part, false, OBSTACLE_FACT);
		break;
	case OP_CALL:
		examine_call(part, subroutine_at(index));
		break;
	case OP_LOCATE:
		require(part, false, OBSTACLE_DEBUG_INFO);
		break;
	case OP_AGGREGATE:
		part->whole->needs.aggregates = true;
		examine_tuple(part, catalog->aggregations.items[index].keys);
		break;
	case OP_RECORD:
		examine_action(part, &catalog->actions.items[index]);
		break;
	default: /* exit(), stop(), speculations and the like */
		require(part, false, OBSTACLE_ACTION);
	}
}

struct clause_eligibility eligibility_of_clause(const struct clause_setting *setting,
						const struct routine *routine)
{
	struct clause_eligibility whole = { 0 };
	struct clause_part predicate = { .setting = setting, .whole = &whole }, body = predicate;
	struct clause_part *part = &predicate;

	for (uint32_t i = 0; i < routine->length; i++) {
		part = routine->code[i].opcode == OP_BODY ? &body : part;
		examine(part, &routine->code[i]);
	}
	require(&predicate, !routine->keeps_scratch, OBSTACLE_SCRATCH);
	require(&predicate, predicate.room <= THREAD_BUFFER_WORKING_SIZE, OBSTACLE_ROOM);
	require(&body, predicate.room + body.room <= THREAD_BUFFER_WORKING_SIZE, OBSTACLE_ROOM);

	/* The tracer's half of a divided clause cannot see the scratch memory of the agent's. */
	if (body.obstacle)
		require(&predicate, !(predicate.allocates && predicate.assigns), OBSTACLE_SCRATCH);

	whole.obstacle = predicate.obstacle ? predicate.obstacle : body.obstacle;
	if (!whole.obstacle)
		whole.share = AGENT_RUNS_ALL;
	else if (!predicate.obstacle && routine->code[0].opcode != OP_BODY)
		whole.share = AGENT_RUNS_PREDICATE;
	return whole;
}
