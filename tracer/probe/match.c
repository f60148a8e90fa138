/* What every provider does with a description: compare names, make probes and enable them. */
#include "tracer/probe/match.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/sink.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"

/* Progress is shown once matching has taken about half a second, which is so many probes. */
enum { PROBES_BEFORE_PROGRESS = 16000, PROBES_PER_PROGRESS = 2000 };

/* --- Names of modules --- */

/* "libc" and "libc.so" both mean libc.so.6, and neither means libcap.so.2. */
static bool is_name_or_stem(const char *word, const char *name)
{
	return name && text_starts_with(name, word) && strchr(".", name[strlen(word)]);
}

static bool is_called(const char *word, const struct module *module, const struct space *space)
{
	const struct image *image = module->image;

	if (!glob_is_literal(word) && !text_equal(word, image->name))
		return glob_matches(word, strchr(word, '/') ? image->path : image->name);
	if (text_equal(word, image->path) || is_name_or_stem(word, image->name) ||
	    is_name_or_stem(word, object_soname(image->object)))
		return true;
	return module->is_executable &&
	       (text_equal(word, "a.out") ||
		(space->started_as && text_equal(word, space->started_as)));
}

/* What Solaris, FreeBSD and macOS call the C library, or on macOS one of its many parts. */
static bool is_foreign_name_of_libc(const char *word)
{
	static const char *const names[] = { "libc.so.1", "libc.so.7", "libc.dylib" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (text_equal(word, names[i]))
			return true;
	word = path_basename(word);
	return text_starts_with(word, "libSystem") || text_starts_with(word, "libsystem_");
}

static bool means_libc(const char *word, const struct space *space)
{
	if (!is_foreign_name_of_libc(word))
		return false;
	VECTOR_EACH(module, &space->modules)
		if (is_called(word, *module, space))
			return false;
	return true;
}

bool module_is_named(const struct space *space, const struct module *module, const char *word)
{
	if (!means_libc(word, space))
		return is_called(word, module, space);

	/*
	 * Other systems' C library holds the threads, and on macOS the mathematics too. glibc has
	 * libm for that, and had libpthread before 2.34.
	 */
	return is_called("libc", module, space) || is_called("libpthread", module, space) ||
	       (!text_starts_with(word, "libc") && is_called("libm", module, space));
}

bool match_names_module(const struct match *match)
{
	return module_is_named(process_space(match->process), match->module,
			       match->description->module);
}

bool match_is_aimed_at_module(const struct match *match)
{
	return match->module->is_executable || *match->description->module;
}

/* --- Probes --- */

enum probe_layer match_code_layer(const struct match *match)
{
	return match->module->is_executable ? LAYER_PROGRAM : LAYER_LIBRARY;
}

static void count_probe(const struct match *match)
{
	size_t count = ++*match->count;

	if (match->initial && match->module && count >= PROBES_BEFORE_PROGRESS &&
	    count % PROBES_PER_PROGRESS == 0)
		log_progress(match->probes->log, "%zu probes so far, now in %.32s", count,
			     match->module->image->name);
}

struct error *match_check_interrupt(const struct match *match)
{
	return match->probes->tasks->stop_requested
		       ? error_create("interrupted while matching probes")
		       : NULL;
}

static struct error *check_limit(const struct match *match, const struct probe *probe)
{
	uint64_t limit = match->probes->options->maxprobes;

	if (!match->module || probe->id <= limit)
		return NULL;
	return program_description_error(
		match->probes->program, match->clause, "D_PROC_LIMIT",
		"this description goes over the limit of %" PRIu64 " probes; name a module or a "
		"function, write entry or return where an empty name means every instruction, or "
		"raise -x maxprobes",
		limit);
}

/* A description that another stands in for must not be reported as one that never matched. */
void match_note_covered(const struct match *match, struct probe *probe)
{
	struct probe_list *matches = &match->probes->matching.by_clause[match->clause->number];

	if (matches->count == 0)
		vector_push(matches, probe);
}

static bool uses_foreign_name(const struct match *match, const struct clause *clause)
{
	return match->module &&
	       means_libc(clause->description.module, process_space(match->process));
}

/*
 * A clause runs once for each of its descriptions that matches. But a portable script lists what
 * several systems call one library, and expects only one of those names to match.
 */
static bool is_covered(const struct match *match, const struct probe *probe)
{
	VECTOR_EACH(routine, &probe->routines) {
		const struct clause *other = routine_clause(*routine);

		if (other->group == match->clause->group &&
		    (uses_foreign_name(match, other) || uses_foreign_name(match, match->clause)))
			return true;
	}
	return false;
}

struct error *match_enable(const struct match *match, struct probe *probe)
{
	uint32_t number = match->clause->number;
	const struct routine *routine;
	size_t index = probe->routines.count;

	TRY(match_check_interrupt(match));
	TRY(check_limit(match, probe));
	count_probe(match);
	if (is_covered(match, probe)) {
		match_note_covered(match, probe);
		return NULL;
	}

	/*
	 * The routines are kept in the order of their clauses. Those nearly always come in order,
	 * so the search starts at the end.
	 */
	for (; index > 0 && routine_clause(probe->routines.items[index - 1])->number >= number;
	     index--)
		if (routine_clause(probe->routines.items[index - 1])->number == number)
			return NULL;
	TRY(program_compile(match->probes->program, match->clause, probe, &routine));
	vector_insert(&probe->routines, index, routine);
	vector_push(&match->probes->matching.by_clause[number], probe);
	return NULL;
}

void match_needs_target(const struct match *match)
{
	if (!match->probes->matching.needs_target)
		match->probes->matching.needs_target = match->clause;
}

struct error *match_enable_among(const struct match *match, struct probe *const *probes,
				 size_t count)
{
	uint32_t id = match->clause->probe_id;

	for (size_t i = 0; i < count; i++)
		if (id ? probes[i]->id == id
		       : probe_name_matches(match->description, &probes[i]->name))
			TRY(match_enable(match, probes[i]));
	return NULL;
}

char *match_provider_name(const struct match *match, const char *prefix)
{
	const pid_t pids[] = { match->process->pid, match->process->lineage };

	for (size_t i = 0; i < COUNT_OF(pids); i++) {
		char *name = xasprintf("%s%d", prefix, pids[i]);

		if (glob_matches(match->description->provider, name))
			return name;
		free(name);
	}
	return NULL;
}

/*
 * Each text is kept once: the name of a C++ function can be very long, and each of its instructions
 * can be a probe.
 */
static const char *intern_field(struct probes *probes, const char *text)
{
	char *kept = map_get_name(&probes->matching.fields, text);

	if (!kept) {
		kept = arena_strdup(&probes->table.arena, text);
		map_put_name(&probes->matching.fields, kept, kept);
	}
	return kept;
}

/* A library that is loaded again, or a program run again, finds its probes of last time. */
struct probe *match_module_probe(const struct match *match, struct probe_name name,
				 enum probe_layer layer)
{
	struct probes *probes = match->probes;

	name = (struct probe_name){ intern_field(probes, name.provider),
				    intern_field(probes, name.module),
				    intern_field(probes, name.function),
				    intern_field(probes, name.name) };

	AUTO_FREE char *key = xasprintf("%zu:%s:%s:%p:%s", match->module->image->index,
					name.provider, name.module, name.function, name.name);
	struct probe *probe = map_get_name(&probes->matching.probes_by_key, key);

	if (!probe) {
		probe = probe_table_add(&probes->table, name, layer);
		map_put_name(&probes->matching.probes_by_key,
			     arena_strdup(&probes->table.arena, key), probe);
	}
	return probe;
}

struct error *match_nothing_error(const struct match *match, const char *tag, const char *advice)
{
	const struct probe_name *name = match->description;

	return program_description_error(
		match->probes->program, match->clause, tag,
		"probe description %s:%s:%s:%s does not match any probes%s", name->provider,
		name->module, name->function, name->name, advice);
}
