/* The primitives from which builtins.d makes the built-in variables. */
#include "dlang/runtime/fact.h"
#include "dlang/compile/check/builtin.h"

static struct node *subject_of(struct checker *checker, const struct builtin_call *call)
{
	return call->arguments.count ? call->arguments.items[0]
				     : node_integer(checker, &type_long, 0);
}

static CALL_RULE(fact)
{
	*out = node_with_immediate(checker, OP_FACT, call->result, subject_of(checker, call),
				   call->builtin->code);
	return NULL;
}

static CALL_RULE(text_fact)
{
	*out = node_with_immediate(checker, OP_TEXT_FACT, call->result, subject_of(checker, call),
				   call->builtin->code);
	return NULL;
}

static CALL_RULE(probe_id)
{
	*out = node_operation(checker, OP_PROBE_ID, call->result, NULL, NULL);
	return NULL;
}

static CALL_RULE(probe_name)
{
	*out = node_with_immediate(checker, OP_PROBE_NAME, call->result, NULL, call->builtin->code);
	return NULL;
}

static CALL_RULE(clause_number)
{
	*out = node_integer(checker, call->result,
			    checker->clause ? checker->clause->clause.number : 0);
	return NULL;
}

#define NUMBER_ROW(id, name, function) { name, "long ([long])", fact, id, 0 },
#define TEXT_ROW(id, name, function) { name, "string ([long])", text_fact, id, 0 },

/* These two are indexed by ID. */
static const struct builtin number_facts[] = { NUMBER_FACTS(NUMBER_ROW, NUMBER_ROW) };
static const struct builtin text_facts[] = { TEXT_FACTS(TEXT_ROW, TEXT_ROW) };

/* The interpreter knows these without asking. */
static const struct builtin probe_facts[] = {
	{ "__probe_id", "unsigned int ()", probe_id, 0, 0 },
	{ "__probe_provider", "string ()", probe_name, 0, 0 },
	{ "__probe_module", "string ()", probe_name, 1, 0 },
	{ "__probe_function", "string ()", probe_name, 2, 0 },
	{ "__probe_name", "string ()", probe_name, 3, 0 },
	{ "__clause_number", "unsigned int ()", clause_number, 0, 0 },
};

static void define_named(struct scope *scope, struct arena *arena, const struct builtin *rows,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (rows[i].name)
			builtin_define(scope, arena, &rows[i]);
}

void builtin_define_facts(struct scope *scope, struct arena *arena)
{
	define_named(scope, arena, number_facts, COUNT_OF(number_facts));
	define_named(scope, arena, text_facts, COUNT_OF(text_facts));
	define_named(scope, arena, probe_facts, COUNT_OF(probe_facts));
}

const char *builtin_fact_name(enum opcode opcode, unsigned code)
{
	const char *name = (opcode == OP_FACT ? number_facts : text_facts)[code].name;

	return name ? name + sizeof "__" - 1 : "?";
}
