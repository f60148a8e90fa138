/* DTrace's own layout. Only on a terminal, or under options of our own, is anything added to it. */
#include "dlang/output/text.h"

#include <inttypes.h>

#include "dlang/options.h"
#include "dlang/output/print.h"
#include "dlang/output/printf.h"
#include "dlang/output/show.h"
#include "dlang/output/text_rows.h"

enum { PROBE_WIDTH = 32, FLOW_WIDTH = 41, TIME_WIDTH = 10, STRING_WIDTH = 33, NAME_WIDTH = 50 };
enum { INDENTED_LEVELS = 64 };

struct text_state {
	bool has_heading;
};

static const char *const layer_colors[] = {
	[LAYER_TRACER] = "\033[2m",   /* faint */
	[LAYER_PROGRAM] = "\033[32m", /* green */
	[LAYER_LIBRARY] = "\033[36m", /* cyan */
	[LAYER_SYSCALL] = "\033[31m", /* red */
	[LAYER_RUNTIME] = "\033[35m", /* magenta */
};

static bool shows_times(const struct options *options)
{
	return options->flowtime || options->slower;
}

static void append_heading(const struct output *output)
{
	buffer_append_text(output->text, output->options->slower ? "    TID " : "CPU ");
	if (!options_show_flow(output->options)) {
		buffer_printf(output->text, "%6s %*s\n", "ID", PROBE_WIDTH, "FUNCTION:NAME");
		return;
	}
	if (shows_times(output->options))
		buffer_printf(output->text, "%*s ", TIME_WIDTH, "ELAPSED");
	buffer_printf(output->text, "%-*s\n", FLOW_WIDTH, "FUNCTION");
}

static void append_elapsed(struct buffer *out, const struct flow_step *step)
{
	static const char *const units[] = { "us", "ms", "s " };
	double amount = (double)step->elapsed_ns / 1000;
	size_t unit = 0;

	for (; amount >= 999.9995 && unit + 1 < COUNT_OF(units); unit++)
		amount /= 1000;
	if (step->is_timed)
		buffer_printf(out, "%7.3f %s ", amount, units[unit]);
	else
		buffer_repeat(out, ' ', TIME_WIDTH + 1);
}

static void append_probe(const struct output *output, const struct probe *probe)
{
	show_padded_text(output, probe->name.function, 0);
	buffer_append_char(output->text, ':');
	show_padded_text(output, probe->name.name, 0);
}

/* (a=1, b=2) at an entry, and " = 3" at a return. */
static void append_flow_values(const struct output *output, const struct event *event)
{
	const struct datum *datum = &event->flow_values;
	bool is_entry = event->flow.arrow == ARROW_ENTRY;

	for (size_t i = 0; i < datum->count; i++) {
		const char *label = datum->values[i].field->label;

		buffer_append_text(output->text, i > 0 ? ", " : is_entry ? "(" : " = ");
		if (is_entry && label) {
			show_padded_text(output, label, 0);
			buffer_append_char(output->text, '=');
		}
		print_append_brief(output, &datum->values[i]);
	}
	if (is_entry && datum->count > 0)
		buffer_append_char(output->text, ')');
}

/* The length of a demangled name without its list of parameters, which values take the place of. */
static size_t length_before_parameters(const char *name)
{
	const char *at = strrchr(name, ')');
	size_t depth = 0;

	if (!at || strstr(at, "::") || at[1] == '.')
		return strlen(name);
	for (; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth == 0)
			return at - name;
	}
	return strlen(name);
}

static void append_arrow(const struct output *output, const struct event *event)
{
	char shaft = event->probe->layer == LAYER_SYSCALL ? '=' : '-';

	if (event->flow.arrow == ARROW_NONE) {
		buffer_append_text(output->text, "| ");
		append_probe(output, event->probe);
		return;
	}
	buffer_printf(output->text, event->flow.arrow == ARROW_ENTRY ? " %c> " : " <%c ", shaft);

	const char *name = event->probe->name.function;
	show_text(output, name,
		  event->flow_values.count ? length_before_parameters(name) : strlen(name));
	append_flow_values(output, event);
}

/* Indenting without end would make the output of a deep recursion grow as its square. */
static void append_indentation(struct buffer *out, size_t depth)
{
	if (depth >= INDENTED_LEVELS)
		buffer_printf(out, "[%zu]", depth);
	buffer_repeat(out, ' ', 2 * (depth % INDENTED_LEVELS));
}

static void append_flow(const struct output *output, const struct event *event)
{
	enum color color = output->options->color;
	bool is_colored = color == COLOR_ALWAYS || (color == COLOR_AUTO && output->is_terminal);

	if (shows_times(output->options))
		append_elapsed(output->text, &event->flow);
	if (is_colored)
		buffer_append_text(output->text, layer_colors[event->probe->layer]);

	size_t start = output->text->length;
	append_indentation(output->text, event->flow.depth);
	append_arrow(output, event);
	show_padding(output, start, -FLOW_WIDTH);
	if (is_colored)
		buffer_append_text(output->text, "\033[0m");
}

static void begin_record(struct output *output, const struct event *event)
{
	struct text_state *state = output->state;
	bool shows_flow = options_show_flow(output->options);

	if (output->options->quiet && !shows_flow)
		return;
	if (!state->has_heading)
		append_heading(output);
	state->has_heading = true;

	if (output->options->slower)
		buffer_printf(output->text, "%7" PRIu32 " ", event->record->tid);
	else
		buffer_printf(output->text, "%3" PRIu16 " ", event->record->cpu);
	if (shows_flow) {
		append_flow(output, event);
	} else {
		buffer_printf(output->text, "%6" PRIu32 " ", event->probe->id);

		size_t start = output->text->length;
		append_probe(output, event->probe);
		show_padding(output, start, PROBE_WIDTH);
	}
	buffer_append_char(output->text, ' ');
}

/* Under -q the script ends its own lines. A line of the flow that it has left open is ended too. */
static void end_record(struct output *output, UNUSED const struct event *event)
{
	const struct buffer *text = output->text;
	bool is_ended = text->length > 0 && text->bytes[text->length - 1] == '\n';

	if (!output->options->quiet || (options_show_flow(output->options) && !is_ended))
		buffer_append_char(output->text, '\n');
}

/* A string is dumped at its full size. */
static void dump_value(const struct output *output, const struct value *value)
{
	AUTO_BUFFER struct buffer bytes = { 0 };

	if (value->bytes)
		buffer_append(&bytes, value->bytes, value->word);
	else
		buffer_append(&bytes, &value->word, LESSER(value->field->size, sizeof value->word));
	if (value->field->kind == FIELD_STRING && bytes.length <= output->options->strsize)
		buffer_repeat(&bytes, '\0', output->options->strsize + 1 - bytes.length);
	show_dump(output, bytes.bytes, bytes.length);
}

/* Negative for a value that is justified left, after two blanks rather than one. */
static int trace_width(const struct field *field, bool is_bare)
{
	static const int widths[] = { [1] = 3, [2] = 5, [4] = 10 };

	switch (field->kind) {
	case FIELD_INTEGER:
	case FIELD_FLOAT:
		if (is_bare)
			return 0;
		if (field->size < COUNT_OF(widths))
			return widths[field->size];
		return field->is_signed ? 19 : 20;
	case FIELD_STRING:
		return is_bare ? 0 : -STRING_WIDTH;
	case FIELD_BYTES:
	case FIELD_STACK:
	case FIELD_KERNEL_STACK:
		return 0;
	default:
		return -NAME_WIDTH;
	}
}

static void append_trace(const struct output *output, const struct value *value, bool is_bare)
{
	enum field_kind kind = value->field->kind;
	int width = trace_width(value->field, is_bare);

	if (output->options->rawbytes &&
	    (kind == FIELD_INTEGER || kind == FIELD_FLOAT || kind == FIELD_STRING)) {
		dump_value(output, value);
		return;
	}
	buffer_repeat(output->text, ' ', (width != 0) + (width < 0));

	size_t start = output->text->length;
	show_value(output, value);
	show_padding(output, start, width);
}

size_t tracemem_size(const struct datum *datum)
{
	uint64_t size = datum->values[0].word;

	return datum->count > 1 ? LESSER(size, datum->values[1].word) : size;
}

void text_append_datum(const struct output *output, const struct datum *datum, bool is_bare)
{
	const struct value *values = datum->values;

	if (datum->action->kind == ACTION_PRINTF) {
		printf_append(output, datum->action->format, values, datum->count);
	} else if (datum->action->kind == ACTION_TRACEMEM) {
		show_dump(output, values->bytes, tracemem_size(datum));
	} else if (datum->action->kind == ACTION_PRINT) {
		if (datum->count > 1)
			buffer_printf(output->text, "0x%" PRIx64 " = *", values->word);
		buffer_append_char(output->text, '\n');
		print_append(output, &values[datum->count - 1]);
	} else {
		append_trace(output, values, is_bare);
	}
}

static void append_datum(struct output *output, const struct datum *datum)
{
	text_append_datum(output, datum, output->options->quiet);
}

static void append_newline(struct output *output)
{
	buffer_append_char(output->text, '\n');
}

static void append_rows(struct output *output, const struct rows *rows, const struct action *printa)
{
	if (printa && printa->format) {
		VECTOR_EACH(row, rows)
			printf_append_row(output, printa->format, rows, row);
		return;
	}
	if (printa)
		append_newline(output);
	text_rows_append(output, rows);
}

const struct output_format text_format = {
	.name = "text",
	.state_size = sizeof(struct text_state),
	.begin_record = begin_record,
	.datum = append_datum,
	.end_record = end_record,
	.rows = append_rows,
	.separate = append_newline,
};

/* For a script whose lines another program reads. */
const struct output_format plain_format = {
	.name = "plain",
	.state_size = sizeof(struct text_state),
	.begin_record = begin_record,
	.datum = append_datum,
	.end_record = end_record,
	.rows = append_rows,
};
