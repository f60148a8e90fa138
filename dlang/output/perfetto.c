/*
 * The trace event format of Chrome, which Perfetto reads.
 *
 * A call becomes one complete event when it ends, rather than one at each end, so that a call
 * which never returns cannot leave the file unbalanced. Any other record is an instant event, and
 * so is whatever an entry or a return prints. The lives of processes are complete events too, in
 * lanes that the file presents as the threads of a made-up process.
 */
#include <inttypes.h>
#include <string.h>

#include "dlang/output/lifetimes.h"
#include "dlang/output/quote.h"
#include "dlang/output/text.h"

enum { LANES_PID = 1 << 22 }; /* Linux's IDs are below it */

struct perfetto_state {
	bool has_events;
	struct buffer printed; /* by the present record */
	size_t datum_count, first_length;
	struct lifetimes lifetimes;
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

static void append_span(struct buffer *out, uint64_t start_ns, uint64_t end_ns)
{
	append_microseconds(out, "ts", start_ns);
	append_microseconds(out, "dur", GREATER(end_ns, start_ns) - start_ns);
	buffer_append_text(out, ",\"ph\":\"X\"");
}

static void append_call(struct output *output, const struct flow *flow,
			const struct open_call *call)
{
	begin_event(output, flow_call_name(call->probe), call->probe, flow->pid, flow->tid);
	append_span(output->text, call->start_ns, flow->now_ns);
	buffer_append_char(output->text, '}');
}

/* A slice has little room, so its name leaves out the folder of the program. */
static const char *without_folder(const char *command)
{
	const char *slash = memrchr(command, '/', strcspn(command, " "));

	return slash ? slash + 1 : command;
}

static void append_lifetime(void *context, const struct lifetime *lifetime, uint64_t end_ns)
{
	struct output *output = context;
	struct buffer *out = output->text;
	const char *command = buffer_text(&lifetime->command);
	AUTO_FREE char *nameless = xasprintf("process %" PRIu32, lifetime->pid);

	begin_event(output, *command ? without_folder(command) : nameless,
		    ((struct perfetto_state *)output->state)->lifetimes.start, LANES_PID,
		    LANES_PID + lifetime->lane);
	append_span(out, lifetime->start_ns, end_ns);
	buffer_printf(out, ",\"args\":{\"pid\":%" PRIu32 ",\"command\":", lifetime->pid);
	quote_json_text(out, command);
	buffer_append_text(out, ",\"text\":");
	quote_json_text(out, buffer_text(&lifetime->remarks));
	buffer_append_text(out, "}}");
}

static void name_lanes(struct output *output, size_t count)
{
	for (size_t lane = 0; lane < count; lane++) {
		begin_events(output);
		buffer_printf(output->text,
			      "{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%d,\"tid\":%zu,"
			      "\"args\":{\"name\":\"lane\"}}",
			      LANES_PID, LANES_PID + lane);
	}
	if (count > 0)
		buffer_printf(output->text,
			      ",\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%d,\"args\":{"
			      "\"name\":\"processes\"}}",
			      LANES_PID);
}

static void start(struct output *output)
{
	lifetimes_init(&((struct perfetto_state *)output->state)->lifetimes, output->probes,
		       (struct lifetime_listener){ append_lifetime, output });
}

static void begin_record(struct output *output, UNUSED const struct event *event)
{
	struct perfetto_state *state = output->state;

	buffer_truncate(&state->printed, 0);
	state->datum_count = state->first_length = 0;
}

static void hold_datum(struct output *output, const struct datum *datum)
{
	struct perfetto_state *state = output->state;
	struct output held = output_into(output, &state->printed);

	text_append_datum(&held, datum, true);
	if (state->datum_count++ == 0)
		state->first_length = state->printed.length;
}

static void end_record(struct output *output, const struct event *event)
{
	struct perfetto_state *state = output->state;
	const struct buffer *printed = &state->printed;
	const struct probe *probe = event->probe;
	bool is_part_of_call = event->flow.arrow == ARROW_ENTRY || event->flow.is_timed;

	if ((is_part_of_call && printed->length == 0) ||
	    lifetimes_take(&state->lifetimes, event->record, printed, state->first_length))
		return;

	AUTO_FREE char *name = xasprintf("%s:%s", probe->name.function, probe->name.name);
	begin_event(output, name, probe, event->record->pid, event->record->tid);
	append_microseconds(output->text, "ts", event->record->timestamp);
	buffer_append_text(output->text, ",\"ph\":\"i\",\"s\":\"t\",\"args\":{\"text\":");
	quote_json(output->text, printed->bytes, printed->length);
	buffer_append_text(output->text, "}}");
}

static void finish(struct output *output)
{
	struct perfetto_state *state = output->state;

	lifetimes_end_all(&state->lifetimes);
	name_lanes(output, state->lifetimes.lanes.count);
	if (!state->has_events)
		begin_events(output);
	buffer_append_text(output->text, "\n]}\n");
}

static void deinit(struct output *output)
{
	struct perfetto_state *state = output->state;

	buffer_deinit(&state->printed);
	lifetimes_deinit(&state->lifetimes);
}

const struct output_format perfetto_format = {
	.name = "perfetto",
	.state_size = sizeof(struct perfetto_state),
	.details = RECORD_TIME | RECORD_TASK,
	.follows_calls = true,
	.start = start,
	.begin_record = begin_record,
	.datum = hold_datum,
	.end_record = end_record,
	.call_ended = append_call,
	.finish = finish,
	.deinit = deinit,
};
