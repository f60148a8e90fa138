/* dlang/output/folded.h: stacks folded into lines, from which a flame graph is drawn. */
#pragma once

#include "base/map.h"
#include "dlang/output/output.h"

struct folded_stack {
	const char *frames; /* outermost first, joined by semicolons; with no control bytes */
	uint64_t value;
};

/* The state of a format that uses these operations. */
struct folded_stacks {
	VECTOR_FIELDS(struct folded_stack *);
	struct map by_frames;
	struct arena arena;
};

/* Takes in the rows of an aggregation that has a stack among its keys. */
void folded_add_rows(struct output *output, const struct rows *rows, const struct action *printa);

/* Sorts them so that stacks which begin alike are together, and warns if there are none. */
const struct folded_stacks *folded_finish(struct output *output);

void folded_deinit(struct output *output);
