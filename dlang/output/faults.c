#include "dlang/output/faults.h"

#include "base/sink.h"
#include "base/text.h"

enum { FAULTS_SHOWN = 5 };

void fault_log_deinit(struct fault_log *faults)
{
	vector_deinit(&faults->tallies);
}

static struct fault_tally *tally_for(struct fault_log *faults, struct fault_origin origin)
{
	VECTOR_EACH(tally, &faults->tallies)
		if (tally->origin.position.source == origin.position.source &&
		    tally->origin.position.offset == origin.position.offset &&
		    text_equal(tally->origin.kind, origin.kind))
			return tally;
	vector_push(&faults->tallies, { origin, 0 });
	return &vector_last(&faults->tallies);
}

void fault_log_report(struct fault_log *faults, const struct probe *probe, uint32_t clause_number,
		      struct fault_origin origin, const char *text)
{
	uint64_t count = ++tally_for(faults, origin)->count;
	AUTO_BUFFER struct buffer position = { 0 };

	if (count > FAULTS_SHOWN)
		return;
	position_append(&position, origin.position);
	log_message(faults->log, "error in dt_clause_%u for probe ID %u (%s:%s:%s:%s): %s (%s)%s",
		    clause_number, probe->id, probe->name.provider, probe->name.module,
		    probe->name.function, probe->name.name, text, buffer_text(&position),
		    count == FAULTS_SHOWN ? "; any more are only counted" : "");
}

void fault_log_sum_up(const struct fault_log *faults)
{
	VECTOR_EACH(tally, &faults->tallies) {
		AUTO_BUFFER struct buffer position = { 0 };

		if (tally->count <= FAULTS_SHOWN)
			continue;
		position_append(&position, tally->origin.position);
		log_message(faults->log, "%s at %s: %ju times in all", tally->origin.kind,
			    buffer_text(&position), (uintmax_t)tally->count);
	}
}
