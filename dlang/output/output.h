/* dlang/output/output.h: what an output format implements. Each is one file and one row. */
#pragma once

#include "base/buffer.h"
#include "dlang/output/flow.h"
#include "dlang/session.h"
#include "dlang/store/rows.h"

struct catalog;

/* Where text goes and what it takes to make it. A copy can send the text elsewhere. */
struct output {
	struct buffer *text;
	struct sink *sink; /* whose pending text that is, or NULL */
	bool is_terminal;
	const struct options *options;
	const struct catalog *catalog;
	const struct probe_table *probes;
	struct symbol_id_namer namer;
	const struct log *log;
	void *state; /* the format's own, zeroed at first */
};

/* An action that has something to show: trace(), printf() and the like. */
struct datum {
	const struct action *action;
	const struct value *values;
	size_t count;
};

struct event {
	const struct record_header *record;
	const struct probe *probe;
	struct flow_step flow;    /* under flowindent, or if the format follows calls */
	struct datum flow_values; /* under flowargs: the arguments or the result */
};

/* A format leaves out the operations that it has no use for. */
struct output_format {
	const char *name;
	size_t state_size;
	unsigned details; /* enum record_detail */
	bool follows_calls;
	bool is_binary;

	void (*start)(struct output *output);
	void (*begin_record)(struct output *output, const struct event *event);
	void (*datum)(struct output *output, const struct datum *datum);
	void (*end_record)(struct output *output, const struct event *event);
	void (*call_ended)(struct output *output, const struct flow *flow,
			   const struct open_call *call);

	/* `printa` is NULL for an aggregation that is left when the run ends. */
	void (*rows)(struct output *output, const struct rows *rows, const struct action *printa);

	/* After a signal has ended the run, and again before the aggregations that are left. */
	void (*separate)(struct output *output);

	void (*finish)(struct output *output);
	void (*deinit)(struct output *output);
};

extern const struct output_format text_format, plain_format, json_format, folded_format,
	flamegraph_format, perfetto_format, dot_format, pprof_format;

/* The rows in turn, then NULL. The first is the default. */
const struct output_format *output_format_at(size_t index);

/* NULL if there is none of that name. */
const struct output_format *output_format_named(const char *name);

/* The same, but into `text`, which is no terminal. */
static inline struct output output_into(const struct output *output, struct buffer *text)
{
	struct output copy = *output;

	copy.text = text;
	copy.sink = NULL;
	copy.is_terminal = false;
	return copy;
}

/* Writes the text out if there is much of it, so that a long table is never held whole. */
void output_spill(const struct output *output);
