/*
 * A call can also fire under an alias: openat as open, say, with the arguments of open. So that
 * nothing is counted twice, one alias at most fires for a call, and none if the script names the
 * call itself as well. A name that has lost all its calls in that way is shadowed.
 */
#include "tracer/providers/syscall_alias.h"

#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/syscall_names.h"
#include "tracer/task/occurrence.h"

static bool applies(const struct alias *alias, const struct occurrence *occurrence)
{
	return !alias->successor || !alias->successor->applies ||
	       alias->successor->applies(occurrence->thread, occurrence->syscall->arguments);
}

static bool is_typical(const struct alias *alias, const struct occurrence *occurrence)
{
	return alias->successor && alias->successor->is_typical &&
	       alias->successor->is_typical(occurrence->thread, occurrence->syscall->arguments);
}

static struct alias *best_alias(const struct syscall *call, const struct occurrence *occurrence,
				enum end end)
{
	struct alias *first = NULL;

	VECTOR_EACH(alias, &call->aliases) {
		if (!alias->may_fire[end] || !applies(alias, occurrence))
			continue;
		if (is_typical(alias, occurrence))
			return alias;
		first = first ? first : alias;
	}
	return first;
}

static bool runs_clause(const struct probe *probe, const struct clause *clause)
{
	for (size_t i = 0; probe && i < probe->routines.count; i++)
		if (routine_clause(probe->routines.items[i])->group == clause->group)
			return true;
	return false;
}

/* A clause that lists both names loses nothing, whichever fires. */
static bool loses_clause(const struct probe *loser, const struct probe *winner,
			 const struct probe *own)
{
	VECTOR_EACH(routine, &loser->routines)
		if (!runs_clause(winner, routine_clause(*routine)) &&
		    !runs_clause(own, routine_clause(*routine)))
			return true;
	return false;
}

static void note_choice(struct syscall *call, struct alias *chosen,
			const struct occurrence *occurrence, enum end end)
{
	const struct probe *winner = chosen ? chosen->probes[end] : call->probes[end];

	call->has_fired[end] = true;
	if (chosen)
		chosen->has_fired[end] = true;
	if (!winner)
		return;
	VECTOR_EACH(alias, &call->aliases)
		if (alias->probes[end] && !alias->shadowed_by[end] &&
		    loses_clause(alias->probes[end], winner, call->probes[end]) &&
		    applies(alias, occurrence))
			alias->shadowed_by[end] = winner->name.function;
}

const struct alias *alias_choose(struct syscall *call, const struct occurrence *occurrence,
				 enum end end)
{
	struct alias *alias = best_alias(call, occurrence, end);

	note_choice(call, alias, occurrence, end);
	return alias;
}

/* One name can stand for several calls, so all are searched. */
static bool name_has_fired(const struct syscall_table *table, const char *name, enum end end)
{
	VECTOR_EACH(call, &table->calls) {
		if (call->has_fired[end] && text_equal(call->name, name))
			return true;
		VECTOR_EACH(alias, &call->aliases)
			if (alias->has_fired[end] && text_equal(alias->name, name))
				return true;
	}
	return false;
}

void alias_report_shadowed(const struct syscall_table *table)
{
	VECTOR_EACH(call, &table->calls)
		VECTOR_EACH(alias, &call->aliases)
			for (enum end end = ENTRY; end <= RETURN; end++)
				if (alias->shadowed_by[end] &&
				    !name_has_fired(table, alias->name, end))
					notice(table->probes->notices,
					       "syscall::%s:%s never fired: its calls went to "
					       "%s, which the script names too",
					       alias->name, alias->probes[end]->name.name,
					       alias->shadowed_by[end]);
}
