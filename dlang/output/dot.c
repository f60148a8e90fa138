/*
 * A call graph for Graphviz. A function is one node however many processes ran it, and its caller
 * is the innermost call that was traced.
 */
#include <inttypes.h>

#include "base/map.h"
#include "base/sink.h"
#include "dlang/output/output.h"
#include "dlang/output/quote.h"

struct graph_node {
	const char *name; /* module`function, quoted */
	const struct probe *probe;
	uint32_t number;
	uint64_t calls;
};

struct edge {
	const struct graph_node *caller, *callee;
	uint64_t calls;
};

/* The vectors keep the order of first appearance. */
struct dot_state {
	struct arena arena;
	struct map nodes_by_probe, nodes_by_name, edges_by_ends;
	VECTOR(struct graph_node *) nodes;
	VECTOR(struct edge *) edges;
};

static const char *const layer_colors[] = {
	[LAYER_TRACER] = "#e8e8e8",  [LAYER_PROGRAM] = "#d3efce", [LAYER_LIBRARY] = "#d0e9f5",
	[LAYER_SYSCALL] = "#f8d5d0", [LAYER_RUNTIME] = "#ead7f3",
};

static struct graph_node *node_named(struct dot_state *state, const char *name,
				     const struct probe *probe)
{
	struct graph_node *node = map_get_name(&state->nodes_by_name, name);

	if (!node) {
		node = ARENA_NEW(&state->arena, struct graph_node);
		*node = (struct graph_node){ arena_strdup(&state->arena, name), probe,
					     state->nodes.count, 0 };
		map_put_name(&state->nodes_by_name, node->name, node);
		vector_push(&state->nodes, node);
	}
	return node;
}

static struct graph_node *node_of(struct dot_state *state, const struct probe *probe)
{
	struct graph_node *node = map_get(&state->nodes_by_probe, (uintptr_t)probe);
	AUTO_BUFFER struct buffer name = { 0 };

	if (node)
		return node;
	quote_dot(&name, probe->name.module);
	buffer_append_char(&name, '`');
	quote_dot(&name, flow_call_name(probe));
	node = node_named(state, name.bytes, probe);
	map_put(&state->nodes_by_probe, (uintptr_t)probe, node);
	return node;
}

static struct edge *edge_of(struct dot_state *state, const struct graph_node *caller,
			    const struct graph_node *callee)
{
	uint64_t ends = (uint64_t)caller->number << 32 | callee->number;
	struct edge *edge = map_get(&state->edges_by_ends, ends);

	if (!edge) {
		edge = ARENA_NEW(&state->arena, struct edge);
		*edge = (struct edge){ caller, callee, 0 };
		map_put(&state->edges_by_ends, ends, edge);
		vector_push(&state->edges, edge);
	}
	return edge;
}

static void count_call(struct output *output, const struct event *event)
{
	struct dot_state *state = output->state;

	if (event->flow.arrow != ARROW_ENTRY)
		return;

	struct graph_node *callee = node_of(state, event->probe);
	callee->calls++;
	if (event->flow.caller)
		edge_of(state, node_of(state, event->flow.caller), callee)->calls++;
}

static void append_node(struct buffer *out, const struct graph_node *node)
{
	const struct probe *probe = node->probe;

	buffer_printf(out, "\t\"%s\" [label=\"", node->name);
	quote_dot(out, flow_call_name(probe));
	buffer_append_text(out, "\\n");
	quote_dot(out, probe->layer == LAYER_SYSCALL ? "system call" : probe->name.module);
	buffer_printf(out, "\\n%" PRIu64 " call%s\", fillcolor=\"%s\"];\n", node->calls,
		      node->calls == 1 ? "" : "s", layer_colors[probe->layer]);
}

static void finish(struct output *output)
{
	const struct dot_state *state = output->state;

	buffer_append_text(output->text,
			   "digraph calls {\n\trankdir=LR;\n"
			   "\tnode [shape=box, style=\"filled,rounded\", fontname=\"Helvetica\"];\n"
			   "\tedge [fontname=\"Helvetica\"];\n");
	VECTOR_EACH(node, &state->nodes)
		append_node(output->text, *node);
	VECTOR_EACH(edge, &state->edges)
		buffer_printf(output->text, "\t\"%s\" -> \"%s\" [label=\"%" PRIu64 "\"];\n",
			      (*edge)->caller->name, (*edge)->callee->name, (*edge)->calls);
	buffer_append_text(output->text, "}\n");
	if (state->nodes.count == 0)
		log_message(output->log,
			    "the graph is empty: it is drawn from the records of entry "
			    "probes, as in pid$target:a.out::entry {}");
}

static void deinit(struct output *output)
{
	struct dot_state *state = output->state;

	vector_deinit(&state->nodes);
	vector_deinit(&state->edges);
	map_deinit(&state->nodes_by_probe);
	map_deinit(&state->nodes_by_name);
	map_deinit(&state->edges_by_ends);
	arena_deinit(&state->arena);
}

const struct output_format dot_format = {
	.name = "dot",
	.state_size = sizeof(struct dot_state),
	.follows_calls = true,
	.begin_record = count_call,
	.finish = finish,
	.deinit = deinit,
};
