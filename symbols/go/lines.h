/* symbols/go/lines.h: source lines from Go's table of functions, for want of DWARF. */
#pragma once

#include "symbols/dwarf/lines.h"
#include "symbols/go/table.h"

/* As debug_line_starts(), but no start has a function. */
void go_line_starts(const struct go_table *table, const char *file_pattern,
		    const char *line_pattern, struct line_start_list *out);

struct go_source_frame {
	const char *function;
	struct source_position position;
};

struct go_source_frames {
	VECTOR_FIELDS(struct go_source_frame);
};

/*
 * The calls that are inlined at an address, inmost first, then the function. `table` may be NULL.
 */
void go_frames_at(const struct go_table *table, uint64_t address, struct go_source_frames *out);
