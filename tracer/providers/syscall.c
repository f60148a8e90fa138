/*
 * The syscall provider. While one of its probes is enabled, threads stop at the entry and the
 * exit of every system call, unless -x seccomp narrows that (tracer/task/filter.h). The names
 * come from libseccomp's tables.
 *
 * A call can also fire under an alias: openat as open, say, with the arguments of open. An alias
 * has probes of its own, whose module is the call that is really made. So that nothing is counted
 * twice, one alias at most fires for a call, and none if the script names the call itself as well.
 * A name that has lost all its calls in that way is shadowed, and is reported when the run ends.
 */
#include <seccomp.h>

#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "dlang/runtime/bytecode.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/syscall_forms.h"
#include "tracer/providers/syscall_names.h"
#include "tracer/providers/syscall_types.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

enum { CALL_NUMBERS = 512, LARGEST_ERRNO = 4095 };
enum end { ENTRY, RETURN, ENDS };

static const char *const end_names[ENDS] = { "entry", "return" };

struct alias {
	const char *name;
	const char *meaning;               /* Linux's name for it; differs for a synonym */
	const struct successor *successor; /* NULL for a synonym of the call itself */
	struct probe *probes[ENDS];        /* made when a description first matches */
	bool may_fire[ENDS]; /* it is enabled, and the script does not name the call apart */
	bool has_fired[ENDS];
	const char *shadowed_by[ENDS]; /* a name that fired in its place, or NULL */
};

struct syscall {
	const char *name;
	struct probe *probes[ENDS];
	bool has_fired[ENDS];
	VECTOR(struct alias) aliases; /* the better names first */
};

struct syscalls {
	VECTOR(struct syscall) calls;
	struct syscall *by_number[CALL_NUMBERS];
};

/* --- Probes --- */

static struct probe_name name_of(const char *module, const char *function, enum end end)
{
	return (struct probe_name){ "syscall", module, function, end_names[end] };
}

static struct probe *add_probe(struct probes *probes, struct probe_name name, const char *meaning)
{
	struct probe *probe = probe_table_add(&probes->table, name, LAYER_SYSCALL);

	probe->signature =
		syscall_signature(&probes->table.arena, meaning, name.name == end_names[RETURN]);
	return probe;
}

static void add_synonyms(struct syscall *call, struct arena *arena, const char *meaning,
			 const struct successor *successor)
{
	for (const struct synonyms *row = synonyms; row < synonyms + synonyms_count; row++) {
		for (const char *word = text_equal(row->name, meaning) ? row->others : ""; *word;) {
			size_t length = strcspn(word, " ");

			vector_push(&call->aliases, { .name = arena_strndup(arena, word, length),
						      .meaning = meaning,
						      .successor = successor });
			word += length + (word[length] == ' ');
		}
	}
}

static void add_aliases(struct syscall *call, struct arena *arena)
{
	add_synonyms(call, arena, call->name, NULL);
	for (const struct successor *row = successors; row < successors + successor_count; row++) {
		if (!text_equal(row->call, call->name))
			continue;
		vector_push(&call->aliases,
			    { .name = row->classic, .meaning = row->classic, .successor = row });
		add_synonyms(call, arena, row->classic, row);
	}
}

static void *create(struct probes *probes)
{
	struct syscalls *syscalls = xcalloc(1, sizeof *syscalls);

	vector_reserve(&syscalls->calls, CALL_NUMBERS); /* so that they stay where they are */
	for (int number = 0; number < CALL_NUMBERS; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

		if (!name)
			continue;
		vector_push(&syscalls->calls, { .name = arena_strdup(&probes->table.arena, name) });

		struct syscall *call = syscalls->by_number[number] = &vector_last(&syscalls->calls);
		for (enum end end = ENTRY; end < ENDS; end++)
			call->probes[end] =
				add_probe(probes, name_of("vmlinux", call->name, end), call->name);
		add_aliases(call, &probes->table.arena);
	}
	return syscalls;
}

static void destroy(void *state)
{
	struct syscalls *syscalls = state;

	VECTOR_EACH(call, &syscalls->calls)
		vector_deinit(&call->aliases);
	vector_deinit(&syscalls->calls);
	free(syscalls);
}

/* --- Matching --- */

static bool describes(const struct clause *clause, const char *module, const char *function,
		      enum end end)
{
	struct probe_name name = name_of(module, function, end);

	return !clause->probe_id && probe_name_matches(&clause->description, &name);
}

/*
 * Whether some clause names the real call and not its alias, as one on openat does beside one on
 * open. A clause on every call, or on open*, does not count: it would fire beside one on open on
 * any system.
 */
static bool script_names_call_apart(const struct program *program, const struct syscall *call,
				    const struct alias *alias, enum end end)
{
	for (size_t i = 0; i < program_clause_count(program); i++) {
		const struct clause *clause = program_clause(program, i);

		if (describes(clause, "vmlinux", call->name, end) &&
		    !describes(clause, "vmlinux", alias->name, end))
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
		alias->probes[end] = add_probe(match->probes, name_of(call->name, alias->name, end),
					       alias->meaning);
	alias->may_fire[end] = !script_names_call_apart(match->probes->program, call, alias, end);
	return match_enable(match, alias->probes[end]);
}

static struct error *match_aliases(const struct match *match, bool of_other_systems)
{
	const struct syscalls *syscalls = match->state;

	VECTOR_EACH(call, &syscalls->calls)
		VECTOR_EACH(alias, &call->aliases)
			for (enum end end = ENTRY; end < ENDS; end++)
				if (of_other_systems == (alias->name != alias->meaning) &&
				    means_alias(match->clause, call, alias, end))
					TRY(enable_alias(match, call, alias, end));
	return NULL;
}

/* Other systems' names are tried only if nothing else matches, or re* would take in rexit. */
static struct error *match_probes(struct match *match)
{
	const struct syscalls *syscalls = match->state;
	size_t count_before = *match->count;

	if (!glob_matches(match->description->provider, "syscall"))
		return NULL;
	VECTOR_EACH(call, &syscalls->calls)
		TRY(match_enable_among(match, call->probes, ENDS));
	TRY(match_aliases(match, false));
	if (*match->count == count_before)
		TRY(match_aliases(match, true));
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
static const char *find_call_on_path(const struct syscalls *syscalls, const struct clause *clause)
{
	for (size_t i = 0; i < successor_count; i++)
		if (describes(clause, "vmlinux", successors[i].classic, ENTRY) &&
		    syscall_begins_with(successors[i].classic, "char *"))
			return successors[i].classic;
	VECTOR_EACH(call, &syscalls->calls)
		if (describes(clause, "vmlinux", call->name, ENTRY) &&
		    syscall_begins_with(call->name, "char *"))
			return call->name;
	return NULL;
}

/*
 * Warns of a glob such as open* whose clause reads arg0. A script that reads more arguments than
 * the call on a path has must know of the other calls, and gets no warning.
 */
static void warn_of_mixed_calls(const struct syscalls *syscalls, struct probes *probes,
				const struct clause *clause)
{
	const char *glob = clause->description.function;
	const char *on_path = glob[strspn(glob, "*")] ? find_call_on_path(syscalls, clause) : NULL;

	if (!on_path)
		return;

	size_t count = syscall_signature(&probes->table.arena, on_path, false)->count;
	VECTOR_EACH(call, &syscalls->calls) {
		if ((arguments_read(call->probes[ENTRY], clause) & 1) &&
		    !(arguments_read(call->probes[ENTRY], NULL) >> count) &&
		    syscall_begins_with(call->name, "int ")) {
			notice(probes->notices,
			       "syscall::%s mixes calls whose arg0 differ: it is a path in %s, "
			       "but not in %s. Name the calls: %s alone also covers those that "
			       "replaced it",
			       glob, on_path, call->name, on_path);
			return;
		}
	}
}

/* --- Choosing among names --- */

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

static struct alias *choose_alias(const struct syscall *call, const struct occurrence *occurrence,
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
	VECTOR_EACH(routine, &probe->routines)
		if (routine_clause(*routine)->group == clause->group)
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

/* One name can stand for several calls, so all are searched. */
static bool name_has_fired(const struct syscalls *syscalls, const char *name, enum end end)
{
	VECTOR_EACH(call, &syscalls->calls) {
		if (call->has_fired[end] && text_equal(call->name, name))
			return true;
		VECTOR_EACH(alias, &call->aliases)
			if (alias->has_fired[end] && text_equal(alias->name, name))
				return true;
	}
	return false;
}

static void report_shadowed(const struct syscalls *syscalls, struct probes *probes)
{
	VECTOR_EACH(call, &syscalls->calls)
		VECTOR_EACH(alias, &call->aliases)
			for (enum end end = ENTRY; end < ENDS; end++)
				if (alias->shadowed_by[end] &&
				    !name_has_fired(syscalls, alias->name, end))
					notice(probes->notices,
					       "syscall::%s:%s never fired: its calls went to "
					       "%s, which the script names too",
					       alias->name, end_names[end],
					       alias->shadowed_by[end]);
}

/* --- Firing --- */

static bool is_failure(int64_t result)
{
	return result < 0 && result >= -LARGEST_ERRNO;
}

static void fire(const struct occurrence *occurrence, const struct probe *probe,
		 const struct successor *successor)
{
	struct hit hit;
	struct classic_call call = { &hit, occurrence->syscall->arguments,
				     occurrence->kind == OCCURRENCE_SYSCALL_EXIT,
				     occurrence->result };

	hit_init(&hit, thread_probes(occurrence->thread), occurrence->thread);
	if (call.has_returned)
		hit.values[0] = hit.values[1] = is_failure(call.result) ? -1 : call.result;
	else if (!successor)
		memcpy(hit.values, call.arguments, sizeof occurrence->syscall->arguments);
	if (successor)
		successor_present(successor, &call);
	hit_fire(&hit, probe);
	buffer_deinit(&hit.overlay.bytes);
}

static struct syscall *call_of(const struct syscalls *syscalls, long number)
{
	return number >= 0 && number < CALL_NUMBERS ? syscalls->by_number[number] : NULL;
}

/*
 * The alias fires after the call's entry and before its return, so that a call graph of both nests.
 */
static void on_call(const struct syscalls *syscalls, const struct occurrence *occurrence,
		    enum end end)
{
	long number = occurrence->syscall->number;
	struct syscall *call = call_of(syscalls, number);

	if (end == RETURN)
		probe_thread(occurrence->thread)->last_errno =
			is_failure(occurrence->result) ? (int)-occurrence->result : 0;
	if (!call) {
		if (number >= 0)
			notice(occurrence->thread->tasks->notices,
			       "system call %ld fires no probes: libseccomp has no name for it",
			       number);
		return;
	}

	struct alias *alias = choose_alias(call, occurrence, end);
	note_choice(call, alias, occurrence, end);
	if (end == ENTRY)
		fire(occurrence, call->probes[end], NULL);
	if (alias)
		fire(occurrence, alias->probes[end], alias->successor);
	if (end == RETURN)
		fire(occurrence, call->probes[end], NULL);
}

static void observe(void *state, struct probes *probes, const struct occurrence *occurrence)
{
	if (!probes->tasks->traces_syscalls)
		return;
	if (occurrence->kind == OCCURRENCE_SYSCALL_ENTRY)
		on_call(state, occurrence, ENTRY);
	else if (occurrence->kind == OCCURRENCE_SYSCALL_EXIT)
		on_call(state, occurrence, RETURN);
	else if (occurrence->kind == OCCURRENCE_RUN_BEGINS)
		for (size_t i = 0; i < program_clause_count(probes->program); i++)
			warn_of_mixed_calls(state, probes, program_clause(probes->program, i));
	else if (occurrence->kind == OCCURRENCE_RUN_ENDS && !probes->options->optional)
		report_shadowed(state, probes);
}

/* A call that has no name is wanted too, so that on_call() can give its notice. */
static bool wants_syscall(const void *state, long number)
{
	const struct syscall *call = call_of(state, number);

	if (!call)
		return true;
	VECTOR_EACH(alias, &call->aliases)
		if (alias->may_fire[ENTRY] || alias->may_fire[RETURN])
			return true;
	return call->probes[ENTRY]->routines.count > 0 || call->probes[RETURN]->routines.count > 0;
}

const struct provider syscall_provider = {
	.name = "syscall",
	.create = create,
	.destroy = destroy,
	.match = match_probes,
	.observe = observe,
	.wants_syscall = wants_syscall,
};
