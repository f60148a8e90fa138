/* What a session says on standard error. */
#include <inttypes.h>

#include "base/sink.h"
#include "dlang/catalog.h"
#include "dlang/options.h"
#include "dlang/session_state.h"

enum fault_detail { DETAIL_NONE, DETAIL_HEXADECIMAL, DETAIL_DECIMAL, DETAIL_NAME };

static const struct {
	const char *text;
	enum fault_detail detail;
} faults[] = {
	[FAULT_UNKNOWN] = { "unknown fault", DETAIL_NONE },
	[FAULT_BAD_ADDRESS] = { "invalid address", DETAIL_HEXADECIMAL },
	[FAULT_BAD_ALIGNMENT] = { "invalid alignment", DETAIL_HEXADECIMAL },
	[FAULT_ILLEGAL_OPERATION] = { "illegal operation", DETAIL_NONE },
	[FAULT_DIVIDE_BY_ZERO] = { "divide-by-zero", DETAIL_NONE },
	[FAULT_NO_SCRATCH] = { "out of scratch space", DETAIL_NONE },
	[FAULT_KERNEL_PRIVILEGE] = { "invalid kernel access", DETAIL_NONE },
	[FAULT_USER_PRIVILEGE] = { "invalid user access", DETAIL_NONE },
	[FAULT_TUPLE_OVERFLOW] = { "tuple stack overflow", DETAIL_NONE },
	[FAULT_BAD_STACK] = { "bad stack", DETAIL_HEXADECIMAL },
	[FAULT_BAD_SIZE] = { "invalid size", DETAIL_HEXADECIMAL },
	[FAULT_BAD_INDEX] = { "index out of bounds", DETAIL_DECIMAL },
	[FAULT_OPTIMISED_OUT] = { "value optimised out", DETAIL_NAME },
};

static const struct {
	const char *tag, *noun, *rest;
} drops[] = {
	[MISHAP_RECORD_DROPPED] = { "PRINCIPAL", "drop", " on CPU 0" },
	[MISHAP_AGGREGATION_DROPPED] = { "AGGREGATION", "aggregation drop", " on CPU 0" },
	[MISHAP_VARIABLE_DROPPED] = { "DYNAMIC", "dynamic variable drop", "" },
	[MISHAP_SPECULATION_DROPPED] = { "SPEC", "speculative drop", "" },
	[MISHAP_NO_SPECULATION] = { "SPECUNAVAIL", "failed speculation",
				    " (no speculative buffer available)" },
	[MISHAP_ERROR_IN_ERROR] = { "DBLERROR", "error", " in ERROR probe enabling" },
};

/* A fault that a target has reported may hold anything. */
void session_report_fault(struct session *session, const struct probe *probe,
			  const struct routine *routine, const struct fault *fault)
{
	const struct buffer *constants = &session->catalog->constants;
	enum fault_code code = fault->code < COUNT_OF(faults) ? fault->code : FAULT_UNKNOWN;
	struct fault_origin origin = { faults[code].text,
				       routine_position(routine, fault->offset) };
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_append_text(&text, faults[code].text);
	if (faults[code].detail == DETAIL_HEXADECIMAL)
		buffer_printf(&text, " (0x%" PRIx64 ")", fault->value);
	else if (faults[code].detail == DETAIL_DECIMAL)
		buffer_printf(&text, " (%" PRId64 ")", (int64_t)fault->value);
	else if (faults[code].detail == DETAIL_NAME && fault->value < constants->length)
		buffer_printf(&text, " (%s)", buffer_text(constants) + fault->value);
	buffer_printf(&text, " at pc %" PRIu32, fault->offset);
	fault_log_report(&session->player.faults, probe, routine->clause_number, origin,
			 buffer_text(&text));
}

void session_report_drops(struct session *session)
{
	for (size_t kind = 0; kind < COUNT_OF(drops); kind++) {
		uint64_t count = session->mishaps[kind];
		AUTO_BUFFER struct buffer tag = { 0 };

		if (count == 0)
			continue;
		if (session->setting.options->droptags)
			buffer_printf(&tag, "[DTRACEDROP_%s] ", drops[kind].tag);
		log_message(session->setting.log, "%s%" PRIu64 " %s%s%s", buffer_text(&tag), count,
			    drops[kind].noun, count == 1 ? "" : "s", drops[kind].rest);
		session->mishaps[kind] = 0;
	}
}

void session_report_cut_strings(const struct session *session)
{
	uint64_t count = session->mishaps[MISHAP_STRING_CUT];

	if (count > 0)
		log_message(
			session->setting.log,
			"%" PRIu64 " %s cut to fit strsize=%zu; -x strsize=N allows longer ones",
			count, count == 1 ? "string was" : "strings were", session->image.strsize);
}
