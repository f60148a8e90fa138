/* What is said of a description that matches no probe. */
#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/probe/provider.h"
#include "tracer/providers/kernel.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"

struct error *match_nothing_error(const struct match *match, const char *tag, const char *advice)
{
	const struct probe_name *name = match->description;

	return program_description_error(
		match->tracer->program, match->clause, tag,
		"probe description %s:%s:%s:%s does not match any probes%s", name->provider,
		name->module, name->function, name->name, advice);
}

static const char **field_of(struct probe_name *name, size_t index)
{
	const char **fields[] = { &name->name, &name->function, &name->provider };

	return index < COUNT_OF(fields) ? fields[index] : NULL;
}

/* Looks for probes that would match but for a slip in one field. */
static void suggest_known_probes(const struct match *match, struct buffer *advice)
{
	struct probe_name loosened = *match->description;

	for (size_t i = 0; field_of(&loosened, i) && advice->length == 0; i++) {
		struct suggestions near = { .misspelt = *field_of(&loosened, i) };

		*field_of(&loosened, i) = "";
		VECTOR_EACH(probe, &match->tracer->probes.probes)
			if (probe_name_matches(&loosened, &(*probe)->name))
				suggestions_offer(&near, *field_of(&(*probe)->name, i));
		suggestions_append(&near, advice);
		loosened = *match->description;
	}
}

/* Fields are filled from the right, so a function's name alone is taken for a probe's. */
static void suggest_function(const struct match *match, struct buffer *advice)
{
	const struct probe_name *name = match->description;

	if (match->tracer->target && !*name->provider && !*name->module && !*name->function)
		buffer_printf(advice, "\nfor the calls of a function, write pid$target::%s:entry",
			      name->name);
}

struct error *match_explain_nothing(struct tracer *tracer, const struct clause *clause)
{
	struct match match = { .tracer = tracer,
			       .clause = clause,
			       .description = &clause->description };
	AUTO_BUFFER struct buffer advice = { 0 };

	if (clause->probe_id)
		return program_description_error(
			tracer->program, clause, "D_PDESC_INVAL",
			"invalid probe identifier %u: Unknown probe identifier", clause->probe_id);
	for (size_t i = 0; i < provider_count; i++) {
		match.state = tracer->provider_states[i];
		if (providers[i]->explain)
			TRY(providers[i]->explain(&match, &advice));
	}
	suggest_known_probes(&match, &advice);
	suggest_function(&match, &advice);
	return match_nothing_error(&match, "D_PDESC_ZERO", buffer_text(&advice));
}

void match_report_unmatched(struct tracer *tracer)
{
	if (tracer->options->optional)
		return;
	for (size_t i = 0; i < program_clause_count(tracer->program); i++) {
		const struct clause *clause = program_clause(tracer->program, i);
		const struct probe_name *name = &clause->description;

		if (tracer->matches[i].count > 0 || clause_needs_kernel(clause))
			continue;
		if (clause->probe_id)
			tracer_notice(tracer, "no probe ever had the ID %u", clause->probe_id);
		else
			tracer_notice(tracer, "probe description %s:%s:%s:%s never matched a probe",
				      name->provider, name->module, name->function, name->name);
	}
}
