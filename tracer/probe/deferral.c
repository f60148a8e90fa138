/* An instruction has to run at once unless can_wait() knows better. */
#include "tracer/probe/deferral.h"

#include <string.h>

#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/subroutine.h"
#include "dlang/session_shared.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/probes.h"

/* Other clauses in the target would overtake these, and a terminal is to show each call at once. */
bool deferral_suits_run(const struct probes *probes)
{
	return probes->tasks->needs_no_traps && !probes->options->decodefds &&
	       !narrow_is_wanted(probes->options) &&
	       !session_shows_records_at_once(probes->session) &&
	       deferral_suits_probe(probes, probe_table_find(&probes->table, PROBE_ERROR));
}

static bool holds_only_values(const struct catalog *catalog, struct tuple tuple)
{
	for (uint32_t i = 0; i < tuple.count; i++) {
		const struct field *field = &catalog->fields.items[tuple.first + i];

		if ((field->kind != FIELD_INTEGER && field->kind != FIELD_STRING) ||
		    field->rendering)
			return false;
	}
	return true;
}

/*
 * One that takes neither a pointer nor an address only computes, unless a trait says otherwise. Of
 * those that are the tracer's, one that gives no string asks /proc, as progenyof() does.
 */
static bool only_computes(const struct subroutine *subroutine)
{
	return !(subroutine->traits & ~SUBROUTINE_GIVES_STRING) &&
	       !strchr(subroutine->prototype, '*') && !strstr(subroutine->prototype, "uintptr_t") &&
	       (subroutine->host == SUBROUTINE_ANYWHERE ||
		subroutine->traits & SUBROUTINE_GIVES_STRING);
}

/* Whether the address in its register B is sure to be that of one of the script's arrays. */
static bool reads_own_array(const struct catalog *catalog, const struct routine *routine,
			    const struct operation *operation)
{
	const struct operation *load = operation - 1;

	return load->opcode == OP_LOAD_VARIABLE && load->a == operation->b &&
	       catalog->variables.items[load->immediate].kind != VARIABLE_SCALAR &&
	       !routine_jumps_to(routine, operation);
}

static bool can_wait(const struct catalog *catalog, const struct routine *routine,
		     const struct operation *operation)
{
	int32_t index = operation->immediate;

	switch (operation->opcode) {
	case OP_END ... OP_CONSTANT: /* control flow and constants */
	case OP_ADD ... OP_COMPARE_STRINGS:
	case OP_STORE_STRING:
	case OP_TIMESTAMP:
	case OP_PROBE_ID:
	case OP_PROBE_NAME:
		return true;
	case OP_STRINGOF:
		return reads_own_array(catalog, routine, operation);
	case OP_STORE_VARIABLE: /* a struct would be copied from an address */
		return catalog->variables.items[index].kind != VARIABLE_BYTES &&
		       holds_only_values(catalog, catalog->variables.items[index].keys);
	case OP_LOAD_VARIABLE:
	case OP_VARIABLE_ADDRESS:
		return holds_only_values(catalog, catalog->variables.items[index].keys);
	case OP_FACT:
		return index == FACT_ARGUMENT || index == FACT_PID || index == FACT_TID ||
		       index == FACT_CPU || index == FACT_ERRNO;
	case OP_TEXT_FACT:
		return index >= TEXT_CALL && index < TEXT_CALL_PATH; /* a path needs the process */
	case OP_CALL:
		return only_computes(subroutine_at(index));
	case OP_AGGREGATE:
		return holds_only_values(catalog, catalog->aggregations.items[index].keys);
	case OP_RECORD:
		return action_reach(&catalog->actions.items[index]) == REACH_OUTPUT &&
		       holds_only_values(catalog, catalog->actions.items[index].values);
	default:
		return false;
	}
}

bool deferral_suits_probe(const struct probes *probes, const struct probe *probe)
{
	VECTOR_EACH(routine, &probe->routines)
		for (uint32_t i = 0; i < (*routine)->length; i++)
			if (!can_wait(program_catalog(probes->program), *routine,
				      &(*routine)->code[i]))
				return false;
	return true;
}
