/*
 * The trace event format of Chrome, which Perfetto reads.
 *
 * A call becomes one complete event when it ends, rather than one at each end, so that a call
 * which never returns cannot leave the file unbalanced. Any other record is an instant event, and
 * so is whatever an entry or a return prints.
 */
#include <inttypes.h>

#include "dlang/output/quote.h"
#include "dlang/output/text.h"

struct perfetto_state {
	bool has_events;
	struct buffer printed; /* by the present record */
};

static void begin_events(struct output *output)
{
	struct perfetto_state *state = output->state;

	buffer_append_text(output->text,
			   state->has_events ? ",\n"
					     : "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	state->has_events = true;
}

static void append_microseconds(struct buffer *out, const char *name, uint64_t ns)
{
	buffer_printf(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, name, ns / 1000, ns % 1000);
}

static void begin_event(struct output *output, const char *name, const struct probe *probe,
			uint32_t pid, uint32_t tid)
{
	begin_events(output);
	buffer_append_text(output->text, "{\"name\":");
	quote_json_text(output->text, name);
	buffer_append_text(output->text, ",\"cat\":");
	quote_json_text(output->text,
			*probe->name.module ? probe->name.module : probe->name.provider);
	buffer_printf(output->text, ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, pid, tid);
}

static void append_call(struct output *output, const struct flow *flow,
			const struct open_call *call)
{
	begin_event(output, flow_call_name(call->probe), call->probe, flow->pid, flow->tid);
	append_microseconds(output->text, "ts", call->start_ns);
	append_microseconds(output->text, "dur",
			    GREATER(flow->now_ns, call->start_ns) - call->start_ns);
	buffer_append_text(output->text, ",\"ph\":\"X\"}");
}

static void hold_datum(struct output *output, const struct datum *datum)
{
	struct output held =
		output_into(output, &((struct perfetto_state *)output->state)->printed);

	text_append_datum(&held, datum, true);
}

static void end_record(struct output *output, const struct event *event)
{
	struct buffer *printed = &((struct perfetto_state *)output->state)->printed;
	const struct probe *probe = event->probe;
	bool is_part_of_call = event->flow.arrow == ARROW_ENTRY || event->flow.is_timed;

	if (is_part_of_call && printed->length == 0)
		return;

	AUTO_FREE char *name = xasprintf("%s:%s", probe->name.function, probe->name.name);
	begin_event(output, name, probe, event->record->pid, event->record->tid);
	append_microseconds(output->text, "ts", event->record->timestamp);
	buffer_append_text(output->text, ",\"ph\":\"i\",\"s\":\"t\",\"args\":{\"text\":");
	quote_json(output->text, printed->bytes, printed->length);
	buffer_append_text(output->text, "}}");
	buffer_truncate(printed, 0);
}

static void finish(struct output *output)
{
	if (!((struct perfetto_state *)output->state)->has_events)
		begin_events(output);
	buffer_append_text(output->text, "\n]}\n");
}

static void deinit(struct output *output)
{
	buffer_deinit(&((struct perfetto_state *)output->state)->printed);
}

const struct output_format perfetto_format = {
	.name = "perfetto",
	.state_size = sizeof(struct perfetto_state),
	.details = RECORD_TIME | RECORD_TASK,
	.follows_calls = true,
	.datum = hold_datum,
	.end_record = end_record,
	.call_ended = append_call,
	.finish = finish,
	.deinit = deinit,
};
