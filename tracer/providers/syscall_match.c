/*
 * A description can name a call, a class of calls or an alias. The probe `blocked` exists only for
 * one that spells its name out, so syscall::: still means entries and returns.
 */
#include "tracer/providers/syscall_match.h"

#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/runtime/bytecode.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/table.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/syscall_names.h"
#include "tracer/providers/syscall_table.h"
#include "tracer/providers/syscall_types.h"
#include "tracer/task/tasks.h"

/* --- Matching --- */

static bool describes(const struct clause *clause, const char *module, const char *function,
		      enum end end)
{
	struct probe_name name = syscall_probe_name(module, function, end);

	return !clause->probe_id && probe_name_matches(&clause->description, &name) &&
	       (end != BLOCKED || text_equal(clause->description.name, name.name));
}

/* The description may also give a class in place of the function, as in syscall::%file:entry. */
static bool describes_call(const struct probes *probes, const struct clause *clause,
			   const char *name, enum end end)
{
	const char *function = clause->description.function;

	if (*function != '%')
		return describes(clause, "vmlinux", name, end);
	return describes(clause, "vmlinux", function, end) &&
	       decoder_classifies(probes->decoder, function, name);
}

/*
 * Whether some clause names the real call and not its alias, as one on openat does beside one on
 * open. A clause on every call, or on open*, does not count: it would fire beside one on open on
 * any system.
 */
static bool script_names_call_apart(const struct probes *probes, const struct syscall *call,
				    const struct alias *alias, enum end end)
{
	for (size_t i = 0; i < program_clause_count(probes->program); i++) {
		const struct clause *clause = program_clause(probes->program, i);

		if (describes_call(probes, clause, call->name, end) &&
		    !describes_call(probes, clause, alias->name, end))
			return true;
	}
	return false;
}

static bool means_alias(const struct clause *clause, const struct syscall *call,
			const struct alias *alias, enum end end)
{
	if (text_equal(clause->description.module, call->name))
		return describes(clause, call->name, alias->name, end);
	return describes(clause, "vmlinux", alias->name, end) &&
	       !describes(clause, "vmlinux", call->name, end);
}

static struct error *enable_alias(const struct match *match, const struct syscall *call,
				  struct alias *alias, enum end end)
{
	if (!alias->probes[end])
		alias->probes[end] = syscall_add_probe(
			match->probes, syscall_probe_name(call->name, alias->name, end),
			alias->meaning);
	alias->may_fire[end] = !script_names_call_apart(match->probes, call, alias, end);
	return match_enable(match, alias->probes[end]);
}

static struct error *match_aliases(const struct syscall_table *table, const struct match *match,
				   bool of_other_systems)
{
	VECTOR_EACH(call, &table->calls)
		VECTOR_EACH(alias, &call->aliases)
			for (enum end end = ENTRY; end < ENDS; end++)
				if (of_other_systems == (alias->name != alias->meaning) &&
				    means_alias(match->clause, call, alias, end))
					TRY(enable_alias(match, call, alias, end));
	return NULL;
}

static struct error *match_call(const struct match *match, struct syscall *call)
{
	if (match->clause->probe_id)
		return match_enable_among(match, call->probes, BLOCKED);
	for (enum end end = ENTRY; end < ENDS; end++) {
		if (!describes_call(match->probes, match->clause, call->name, end))
			continue;
		if (!call->probes[end])
			call->probes[end] = syscall_add_probe(
				match->probes, syscall_probe_name("vmlinux", call->name, end),
				call->name);
		TRY(match_enable(match, call->probes[end]));
	}
	return NULL;
}

/* Other systems' names are tried only if nothing else matches, or re* would take in rexit. */
struct error *syscall_match(const struct syscall_table *table, struct match *match)
{
	size_t count_before = *match->count;

	if (!glob_matches(match->description->provider, "syscall"))
		return NULL;
	VECTOR_EACH(call, &table->calls)
		TRY(match_call(match, call));
	TRY(match_aliases(table, match, false));
	if (*match->count == count_before)
		TRY(match_aliases(table, match, true));
	if (*match->count > count_before) {
		match->probes->tasks->traces_syscalls = true;
		match_needs_target(match);
	}
	return NULL;
}

/* --- Globs that mix paths and descriptors --- */

static uint32_t arguments_read(const struct probe *probe, const struct clause *only)
{
	uint32_t arguments = 0;

	VECTOR_EACH(routine, &probe->routines)
		if (!only || routine_clause(*routine) == only)
			arguments |= (*routine)->arguments_read;
	return arguments;
}

/* A call that the clause's description fits and whose arg0 is a path, even if this CPU lacks it. */
static const char *find_call_on_path(const struct syscall_table *table, const struct clause *clause)
{
	for (size_t i = 0; i < successor_count; i++)
		if (describes(clause, "vmlinux", successors[i].classic, ENTRY) &&
		    syscall_begins_with(table->probes->decoder, successors[i].classic, "char *"))
			return successors[i].classic;
	VECTOR_EACH(call, &table->calls)
		if (describes(clause, "vmlinux", call->name, ENTRY) &&
		    syscall_begins_with(table->probes->decoder, call->name, "char *"))
			return call->name;
	return NULL;
}

/*
 * Warns of a glob such as open* whose clause reads arg0. A script that reads more arguments than
 * the call on a path has must know of the other calls, and gets no warning.
 */
void syscall_warn_of_mixed_calls(const struct syscall_table *table, const struct clause *clause)
{
	struct probes *probes = table->probes;
	const char *glob = clause->description.function;
	const char *on_path = glob[strspn(glob, "*")] ? find_call_on_path(table, clause) : NULL;

	if (!on_path)
		return;

	size_t count = decoder_form(probes->decoder, on_path)->count;
	VECTOR_EACH(call, &table->calls) {
		if ((arguments_read(call->probes[ENTRY], clause) & 1) &&
		    !(arguments_read(call->probes[ENTRY], NULL) >> count) &&
		    syscall_begins_with(probes->decoder, call->name, "int")) {
			notice(probes->notices,
			       "syscall::%s mixes calls whose arg0 differ: it is a path in %s, "
			       "but not in %s. Name the calls: %s alone also covers those that "
			       "replaced it",
			       glob, on_path, call->name, on_path);
			return;
		}
	}
}
