#include "tracer/run/unmatched.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/correction.h"
#include "tracer/providers/kernel.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/provider.h"
#include "tracer/run/core.h"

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
		VECTOR_EACH(probe, &match->probes->table.probes)
			if (probe_name_matches(&loosened, &(*probe)->name))
				suggestions_offer(&near, *field_of(&(*probe)->name, i));
		suggestions_append(&near, advice);
		loosened = *match->description;
	}
}

struct error *unmatched_explain(struct tracer *tracer, const struct clause *clause)
{
	struct match match = { .probes = &tracer->probes,
			       .clause = clause,
			       .description = &clause->description };
	AUTO_BUFFER struct buffer advice = { 0 };

	if (clause->probe_id)
		return program_description_error(
			tracer->probes.program, clause, "D_PDESC_INVAL",
			"invalid probe identifier %u: Unknown probe identifier", clause->probe_id);
	if (!pid_is_described(match.description) && correction_append(&match, &advice))
		return match_nothing_error(&match, "D_PDESC_ZERO", buffer_text(&advice));
	for (size_t i = 0; i < provider_count; i++) {
		match.state = tracer->probes.provider_states[i];
		if (providers[i]->explain)
			TRY(providers[i]->explain(&match, &advice));
	}
	suggest_known_probes(&match, &advice);
	if (advice.length == 0 && !*match.description->provider)
		buffer_append_text(
			&advice,
			"\nthe fields are provider:module:function:name, filled from the right; "
			"for the calls of a function, write pid$target::FUNCTION:entry");
	return match_nothing_error(&match, "D_PDESC_ZERO", buffer_text(&advice));
}

void unmatched_report(struct tracer *tracer)
{
	if (tracer->options->optional)
		return;
	for (size_t i = 0; i < program_clause_count(tracer->probes.program); i++) {
		const struct clause *clause = program_clause(tracer->probes.program, i);
		const struct probe_name *name = &clause->description;

		if (tracer->probes.matching.by_clause[i].count > 0 || clause_needs_kernel(clause))
			continue;
		if (clause->probe_id)
			notice(&tracer->notices, "no probe ever had the ID %u", clause->probe_id);
		else
			notice(&tracer->notices,
			       "probe description %s:%s:%s:%s never matched a probe",
			       name->provider, name->module, name->function, name->name);
	}
}
