#include "cmd/report.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cmd/run.h"
#include "dlang/output/listing.h"

static const char *kind_of(const struct script_source *script)
{
	return script->kind == SCRIPT_FILE ? "script" : "description";
}

/* A path, or the text up to its first predicate or body. */
static char *title_of(const struct script_source *script)
{
	const char *text = script->argument;

	return xstrndup(text, strcspn(text, script->kind == SCRIPT_FILE ? "" : "{/;"));
}

static size_t count_matches(const struct run *run, size_t script)
{
	size_t count = 0;

	for (size_t i = 0; i < program_clause_count(run->program); i++)
		if (program_clause(run->program, i)->script == script)
			count += tracer_matches(run->tracer, i)->count;
	return count;
}

void report_matches(const struct run *run)
{
	for (size_t i = 0; i < run->invocation->scripts.count; i++) {
		const struct script_source *script = &run->invocation->scripts.items[i];
		AUTO_FREE char *title = title_of(script);
		size_t count = count_matches(run, i);

		log_message(&run->console->log, "%s '%s' matched %zu probe%s", kind_of(script),
			    title, count, count == 1 ? "" : "s");
	}
	if (run->options.destructive)
		log_message(&run->console->log, "allowing destructive actions");
}

static void report_no_match(const struct run *run, const struct clause *clause)
{
	const struct probe_name *name = &clause->description;

	log_message(&run->console->log, "failed to match %s:%s:%s:%s: No probe matches description",
		    name->provider, name->module, name->function, name->name);
}

void report_probes(const struct run *run)
{
	struct buffer *out = &run->console->output.pending;

	listing_append_header(out);
	for (size_t i = 0; i < program_clause_count(run->program); i++) {
		const struct probe_list *probes = tracer_matches(run->tracer, i);

		if (probes->count == 0)
			report_no_match(run, program_clause(run->program, i));
		VECTOR_EACH(probe, probes) {
			listing_append_probe(out, *probe);
			if (run->invocation->verbose) {
				tracer_describe_probe(run->tracer, *probe);
				listing_append_details(out, *probe);
			}
		}
	}
}

static const struct probe *first_match(const struct run *run, size_t clause_number)
{
	const struct probe_list *probes = tracer_matches(run->tracer, clause_number);

	return probes->count ? probes->items[0] : NULL;
}

static void append_descriptions(const struct run *run, size_t script, struct buffer *out)
{
	for (size_t i = 0; i < program_clause_count(run->program); i++) {
		const struct clause *clause = program_clause(run->program, i);

		if (clause->script == script)
			listing_append_description(out, &clause->description, first_match(run, i));
	}
}

void report_stability(const struct run *run)
{
	struct buffer *out = &run->console->output.pending;

	for (size_t i = 0; i < run->invocation->scripts.count; i++) {
		const struct script_source *script = &run->invocation->scripts.items[i];
		AUTO_FREE char *title = title_of(script);

		listing_append_stability(out, kind_of(script), title);
		if (run->invocation->compile_only)
			append_descriptions(run, i, out);
		else
			buffer_append_char(out, '\n');
	}
}

/* A clause that uses args[] has a routine for each signature; the first stands for them all. */
struct error *report_bytecode(const struct run *run)
{
	struct sink *messages = &run->console->messages;

	for (size_t i = 0; i < program_clause_count(run->program); i++) {
		AUTO_BUFFER struct buffer listing = { 0 };
		const struct routine *routine = NULL;

		TRY(program_compile(run->program, program_clause(run->program, i),
				    first_match(run, i), &routine));
		if (routine)
			program_list_routine(run->program, routine, &listing);
		text_append_escaped(&messages->pending, listing.bytes, listing.length);
	}
	sink_flush(messages);
	return NULL;
}
