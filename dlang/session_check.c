/*
 * No buffer here has a fixed size, but a script that sets one too small for anything to fit is
 * refused, as DTrace refuses it.
 */
#include "base/error.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/aggregate.h"
#include "dlang/runtime/pack.h"
#include "dlang/session_state.h"

enum { RECORD_OVERHEAD = 56 };

/* The most room that the values can take, as DTrace would lay them out. */
static uint64_t tuple_size(const struct catalog *catalog, const struct options *options,
			   struct tuple tuple)
{
	uint64_t size = 0;

	for (uint32_t i = 0; i < tuple.count; i++) {
		const struct field *field = &catalog->fields.items[tuple.first + i];

		if (field->kind == FIELD_STRING)
			size += options->strsize + 1;
		else if (field->kind == FIELD_STACK)
			size += LESSER(field->size, options->maxframes) * WORD;
		else
			size += field_is_word(field) ? WORD : field->size;
	}
	return size;
}

static struct error *check_size(const char *option, uint64_t size, uint64_t needed)
{
	if (size >= needed)
		return NULL;
	return error_create("Enabling exceeds size of buffer: %s must be at least %ju", option,
			    (uintmax_t)needed);
}

/* Whether a description could match the probes `end` or `*-end`. */
static bool may_probe(const struct program *program, const char *end)
{
	for (size_t i = 0; i < program_clause_count(program); i++) {
		const char *name = program_clause(program, i)->description.name;

		if (!*name || !glob_is_literal(name) || text_ends_with(name, end))
			return true;
	}
	return false;
}

struct error *session_check(const struct program *program, const struct options *options)
{
	const struct catalog *catalog = program_catalog(program);
	uint64_t record = WORD, row = 0, element = 0;

	if (catalog->is_destructive && !options->destructive)
		return error_create("Destructive actions not allowed; -w allows them");
	if (options->slower && !(may_probe(program, "entry") && may_probe(program, "return")))
		return error_create(
			"--slower times a call from its entry to its return, so probe both, as in "
			"pid$target:a.out::entry, pid$target:a.out::return");

	VECTOR_EACH(action, &catalog->actions)
		record = GREATER(record, tuple_size(catalog, options, action->values));
	VECTOR_EACH(aggregation, &catalog->aggregations)
		row = GREATER(row, tuple_size(catalog, options, aggregation->keys) +
					   cell_size(aggregation->function));
	VECTOR_EACH(variable, &catalog->variables)
		if (variable->keys.count > 0 || variable->scope == SCOPE_THREAD)
			element = GREATER(element, WORD + variable->size);

	TRY(check_size("bufsize", options->bufsize, RECORD_OVERHEAD + record));
	TRY(check_size("aggsize", options->aggsize, row));
	return check_size("dynvarsize", options->dynvarsize, element);
}
