/*
 * A flame graph as one SVG file that needs nothing else.
 *
 * Each box is an <svg> of its own, placed in percent. The browser then clips its label and fits the
 * whole to the window, and zooming is only a matter of new percentages.
 *
 * The stacks are sorted, so a box is a run of them that begin alike. One pass finds the boxes: each
 * stack closes those that it does not share with the one before, and opens the rest of its own.
 */
#include <string.h>

#include "dlang/output/folded.h"
#include "dlang/output/quote.h"
#include "dlang/runtime/bytes.h"

enum { ROW_HEIGHT = 17, TOP_MARGIN = 36, BOTTOM_MARGIN = 28 };

/* Narrower boxes would make the file large, and could not be clicked on. */
#define LEAST_PERCENT 0.005

static const char style[] = "<style>\n"
			    "text { font: 12px Verdana, sans-serif; pointer-events: none; }\n"
			    "#title { font-size: 16px; }\n"
			    ".box { cursor: pointer; }\n"
			    ".box rect { stroke: white; stroke-width: 1; }\n"
			    ".box:hover rect { stroke: black; }\n"
			    "</style>\n";

static const char script[] =
	"<script><![CDATA[\n"
	"const boxes = [...document.querySelectorAll('.box')].map(node => ({\n"
	"  node, x: parseFloat(node.getAttribute('x')), y: +node.getAttribute('y'),\n"
	"  width: parseFloat(node.getAttribute('width')) }));\n"
	"function zoom(to) {\n"
	"  for (const box of boxes) {\n"
	"    const left = Math.max(box.x, to.x), right = Math.min(box.x + box.width, to.x + "
	"to.width);\n"
	"    box.node.style.display = right - left > 1e-4 ? '' : 'none';\n"
	"    box.node.style.opacity = box.y > to.y ? 0.5 : 1;\n"
	"    box.node.setAttribute('x', 100 * (left - to.x) / to.width + '%');\n"
	"    box.node.setAttribute('width', 100 * Math.max(right - left, 0) / to.width + '%');\n"
	"  }\n"
	"}\n"
	"const details = document.getElementById('details'), hint = details.textContent;\n"
	"for (const box of boxes) {\n"
	"  box.node.addEventListener('click', () => zoom(box));\n"
	"  box.node.addEventListener('mouseover', () => {\n"
	"    details.textContent = box.node.querySelector('title').textContent;\n"
	"  });\n"
	"  box.node.addEventListener('mouseout', () => { details.textContent = hint; });\n"
	"}\n"
	"addEventListener('load', () => details.scrollIntoView()); // start at the root\n"
	"]]></script>\n";

struct box {
	struct text name;
	double start; /* the sum of the values to its left */
};

struct drawing {
	struct buffer *out;
	size_t height;
	double total, position;
	VECTOR(struct box) open; /* the first is the root */
};

static unsigned hash_of(const char *bytes, size_t size)
{
	unsigned hash = 0;

	for (size_t i = 0; i < size; i++)
		hash = hash * 31 + (unsigned char)bytes[i];
	return hash;
}

/* The module gives the hue and the function the shade. The label leaves out the module. */
static void append_face(struct buffer *out, struct text name)
{
	const char *tick = memchr(name.bytes, '`', name.length);
	size_t module = tick ? (size_t)(tick + 1 - name.bytes) : 0;
	struct text label = text_slice(name, module, name.length);

	if (label.length > 2 && memcmp(label.bytes, "0x", 2) == 0)
		label = name;
	buffer_printf(out, "<rect width=\"100%%\" height=\"100%%\" fill=\"hsl(%u,%u%%,%u%%)\"/>",
		      hash_of(name.bytes, module) % 5 * 11 + 8, tick ? 85 : 0,
		      66 + hash_of(name.bytes, name.length) % 16);
	buffer_append_text(out, "<text x=\"4\" y=\"13\">");
	quote_xml(out, label.bytes, label.length);
	buffer_append_text(out, "</text>");
}

static void close_box(struct drawing *drawing)
{
	struct box box = vector_pop(&drawing->open);
	double value = drawing->position - box.start, percent = 100 * value / drawing->total;
	size_t y = drawing->height - BOTTOM_MARGIN - (drawing->open.count + 1) * ROW_HEIGHT;

	if (percent < LEAST_PERCENT)
		return;
	buffer_printf(
		drawing->out,
		"<svg class=\"box\" x=\"%.6f%%\" y=\"%zu\" width=\"%.6f%%\" height=\"%d\"><title>",
		100 * box.start / drawing->total, y, percent, ROW_HEIGHT);
	quote_xml(drawing->out, box.name.bytes, box.name.length);
	buffer_printf(drawing->out, " (%.0f, %.2f%%)</title>", value, percent);
	append_face(drawing->out, box.name);
	buffer_append_text(drawing->out, "</svg>\n");
}

static void keep_boxes(struct drawing *drawing, size_t count)
{
	while (drawing->open.count > count)
		close_box(drawing);
}

static void draw_stack(struct drawing *drawing, const struct folded_stack *stack)
{
	size_t depth = 1;

	for (const char *rest = stack->frames; rest; depth++) {
		struct text name = { rest, strcspn(rest, ";") };

		if (depth >= drawing->open.count ||
		    text_order(drawing->open.items[depth].name, name) != 0) {
			keep_boxes(drawing, depth);
			vector_push(&drawing->open, (struct box){ name, drawing->position });
		}
		rest = rest[name.length] ? rest + name.length + 1 : NULL;
	}
	keep_boxes(drawing, depth);
	drawing->position += stack->value;
}

static size_t frame_count(const struct folded_stack *stack)
{
	size_t count = 1;

	for (const char *c = stack->frames; *c; c++)
		count += *c == ';';
	return count;
}

static void append_canvas(struct buffer *out, size_t height)
{
	buffer_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\">\n%s"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		"<text id=\"title\" x=\"50%%\" y=\"22\" text-anchor=\"middle\">Flame graph</text>\n"
		"<text id=\"details\" x=\"4\" y=\"%zu\">Click a box to zoom in, and the lowest to "
		"zoom out.</text>\n",
		height, style, height - 9);
}

static void finish(struct output *output)
{
	const struct folded_stacks *stacks = folded_finish(output);
	struct drawing drawing = { .out = output->text };
	size_t depth = 0;

	VECTOR_EACH(stack, stacks) {
		drawing.total += (*stack)->value;
		depth = GREATER(depth, frame_count(*stack));
	}
	drawing.height = TOP_MARGIN + (depth + 1) * ROW_HEIGHT + BOTTOM_MARGIN;

	append_canvas(output->text, drawing.height);
	if (drawing.total > 0) {
		vector_push(&drawing.open, (struct box){ TEXT("all"), 0 });
		VECTOR_EACH(stack, stacks)
			draw_stack(&drawing, *stack);
		keep_boxes(&drawing, 0);
	}
	buffer_printf(output->text, "%s</svg>\n", script);
	vector_deinit(&drawing.open);
}

const struct output_format flamegraph_format = {
	.name = "flamegraph",
	.state_size = sizeof(struct folded_stacks),
	.rows = folded_add_rows,
	.finish = finish,
	.deinit = folded_deinit,
};
