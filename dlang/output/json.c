/*
 * JSON Lines: an object for each record, and one for each row of an aggregation. docs/output.md has
 * the schema.
 *
 * A record's line is held until the record ends, since printa() may put out lines in the middle.
 */
#include <inttypes.h>
#include <math.h>

#include "dlang/options.h"
#include "dlang/output/histogram.h"
#include "dlang/output/print.h"
#include "dlang/output/quote.h"
#include "dlang/output/show.h"
#include "dlang/output/text.h"
#include "dlang/printable.h"
#include "dlang/runtime/bucket.h"

struct json_state {
	struct buffer line;
};

static const char *const function_names[] = {
	[AGGREGATE_COUNT] = "count",
	[AGGREGATE_SUM] = "sum",
	[AGGREGATE_MIN] = "min",
	[AGGREGATE_MAX] = "max",
	[AGGREGATE_AVG] = "avg",
	[AGGREGATE_STDDEV] = "stddev",
	[AGGREGATE_QUANTIZE] = "quantize",
	[AGGREGATE_LQUANTIZE] = "lquantize",
	[AGGREGATE_LLQUANTIZE] = "llquantize",
};

static const char *const action_names[] = {
	[ACTION_TRACE] = "trace",
	[ACTION_TRACEMEM] = "tracemem",
	[ACTION_PRINT] = "print",
	[ACTION_PRINTF] = "printf",
};

/* A comma, unless this is the first item of its array or object. */
static void begin_item(struct buffer *out)
{
	char last = out->bytes[out->length - 1];

	if (last != '[' && last != '{')
		buffer_append_char(out, ',');
}

static void append_member(struct buffer *out, const char *name, const char *text)
{
	begin_item(out);
	buffer_printf(out, "\"%s\":", name);
	quote_json_text(out, text);
}

static void append_symbol_id(const struct output *output, uint64_t symbol_id, enum field_kind kind)
{
	AUTO_BUFFER struct buffer name = { 0 };
	struct output plain = output_into(output, &name);

	show_symbol_id(&plain, symbol_id, kind);
	quote_json(output->text, name.bytes, name.length);
}

static void append_stack(const struct output *output, const struct value *stack)
{
	buffer_append_char(output->text, '[');
	for (size_t i = 0; i < value_frame_count(stack); i++) {
		for (size_t level = 0; level < show_frame_levels(output, stack, i); level++) {
			AUTO_BUFFER struct buffer name = { 0 };
			struct output plain = output_into(output, &name);

			show_frame(&plain, stack, i, level, FIELD_ADDRESS);
			begin_item(output->text);
			quote_json(output->text, name.bytes, name.length);
		}
	}
	buffer_append_char(output->text, ']');
}

static void append_bytes(struct buffer *out, const char *bytes, size_t size)
{
	buffer_append_text(out, "{\"bytes\":\"");
	for (size_t i = 0; i < size; i++)
		buffer_printf(out, "%02x", (unsigned char)bytes[i]);
	buffer_append_text(out, "\"}");
}

/* A number as such, and anything else as it reads in a call graph. */
static void append_typed(const struct output *output, const struct value *value)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct output plain = output_into(output, &text);

	print_append_brief(&plain, value);
	if (value->field->type->kind == PRINTABLE_INTEGER && value->word > 0)
		buffer_append(output->text, text.bytes, text.length);
	else
		quote_json(output->text, buffer_text(&text), text.length);
}

static void append_value(const struct output *output, const struct value *value)
{
	switch (value->field->kind) {
	case FIELD_INTEGER:
		show_value(output, value);
		break;
	case FIELD_FLOAT:
		if (isfinite((double)value_float(value)))
			buffer_printf(output->text, "%.17g", (double)value_float(value));
		else
			buffer_append_text(output->text, "null");
		break;
	case FIELD_STRING:
		quote_json(output->text, value->bytes, value->word);
		break;
	case FIELD_BYTES:
		if (value->field->is_optional || value->field->rendering)
			append_typed(output, value);
		else
			append_bytes(output->text, value->bytes, value->word);
		break;
	case FIELD_STACK:
	case FIELD_KERNEL_STACK:
		append_stack(output, value);
		break;
	case FIELD_KERNEL_SYMBOL:
		buffer_printf(output->text, "\"0x%" PRIx64 "\"", value->word);
		break;
	default:
		append_symbol_id(output, value->word, value->field->kind);
	}
}

static void append_values(const struct output *output, const char *name, const struct value *values,
			  size_t count)
{
	buffer_printf(output->text, ",\"%s\":[", name);
	for (size_t i = 0; i < count; i++) {
		begin_item(output->text);
		append_value(output, &values[i]);
	}
	buffer_append_char(output->text, ']');
}

static void begin_record(struct output *output, const struct event *event)
{
	struct buffer *line = &((struct json_state *)output->state)->line;
	const struct record_header *record = event->record;
	const struct probe_name *name = &event->probe->name;
	struct output held = output_into(output, line);

	buffer_printf(line,
		      "{\"type\":\"record\",\"timestamp\":%" PRIu64
		      ",\"cpu\":%u,\"pid\":%u,\"tid\":%u,\"probe\":{\"id\":%u",
		      record->timestamp, record->cpu, record->pid, record->tid, record->probe_id);
	append_member(line, "provider", name->provider);
	append_member(line, "module", name->module);
	append_member(line, "function", name->function);
	append_member(line, "name", name->name);
	buffer_append_char(line, '}');
	if (options_show_flow(output->options))
		buffer_printf(line, ",\"depth\":%zu", event->flow.depth);
	if (event->flow.is_timed)
		buffer_printf(line, ",\"elapsed\":%" PRIu64, event->flow.elapsed_ns);
	if (event->flow_values.count > 0)
		append_values(&held, "values", event->flow_values.values, event->flow_values.count);
	buffer_append_text(line, ",\"data\":[");
}

static void append_datum(struct output *output, const struct datum *datum)
{
	struct output held = output_into(output, &((struct json_state *)output->state)->line);
	enum action_kind kind = datum->action->kind;

	begin_item(held.text);
	buffer_printf(held.text, "{\"action\":\"%s\"", action_names[kind]);
	if (kind == ACTION_TRACEMEM) {
		buffer_append_text(held.text, ",\"value\":");
		append_bytes(held.text, datum->values->bytes, tracemem_size(datum));
	} else if (kind == ACTION_TRACE) {
		buffer_append_text(held.text, ",\"value\":");
		append_value(&held, datum->values);
	} else {
		AUTO_BUFFER struct buffer text = { 0 };
		struct output plain = output_into(output, &text);

		text_append_datum(&plain, datum, true);
		buffer_append_text(held.text, ",\"text\":");
		quote_json(held.text, text.bytes, text.length);
		append_values(&held, "values", datum->values, datum->count);
	}
	buffer_append_char(held.text, '}');
}

static void end_record(struct output *output, UNUSED const struct event *event)
{
	struct buffer *line = &((struct json_state *)output->state)->line;

	buffer_append(output->text, line->bytes, line->length);
	buffer_append_text(output->text, "]}\n");
	buffer_truncate(line, 0);
}

static void append_bucket(struct buffer *out, const struct column *column, struct bucket bucket)
{
	struct bucket_bounds bounds = bucket_bounds(column->aggregation, bucket.label);

	begin_item(out);
	buffer_append_char(out, '{');
	if (bounds.least != INT64_MIN)
		buffer_printf(out, "\"min\":%" PRId64 ",", bounds.least);
	if (bounds.greatest != INT64_MAX)
		buffer_printf(out, "\"max\":%" PRId64 ",", bounds.greatest);
	buffer_printf(out, "\"count\":%" PRId64 "}", column_scale(column, bucket.count));
}

static void append_measure(const struct output *output, const struct rows *rows,
			   const struct row *row, size_t index)
{
	const struct column *column = &rows->columns[index];
	const struct measure *measure = &row->measures[index];

	buffer_append_text(output->text, "{\"type\":\"aggregation\"");
	append_member(output->text, "name", column->aggregation->name);
	append_member(output->text, "function", function_names[column->aggregation->function]);
	append_values(output, "keys", row->keys, rows->key_count);
	buffer_printf(output->text, ",\"value\":%" PRId64, column_scale(column, measure->value));
	if (aggregation_is_histogram(column->aggregation)) {
		buffer_append_text(output->text, ",\"buckets\":[");
		for (size_t i = 0; i < measure->bucket_count; i++)
			append_bucket(output->text, column, measure->buckets[i]);
		buffer_append_char(output->text, ']');
	}
	buffer_append_text(output->text, "}\n");
	output_spill(output);
}

static void append_rows(struct output *output, const struct rows *rows,
			UNUSED const struct action *printa)
{
	VECTOR_EACH(row, rows)
		for (size_t i = 0; i < rows->column_count; i++)
			append_measure(output, rows, row, i);
}

static void deinit(struct output *output)
{
	buffer_deinit(&((struct json_state *)output->state)->line);
}

const struct output_format json_format = {
	.name = "json",
	.state_size = sizeof(struct json_state),
	.details = RECORD_CPU | RECORD_TIME | RECORD_TASK,
	.begin_record = begin_record,
	.datum = append_datum,
	.end_record = end_record,
	.rows = append_rows,
	.deinit = deinit,
};
