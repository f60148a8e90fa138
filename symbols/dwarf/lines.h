/* symbols/dwarf/lines.h: from source lines to addresses, and back. */
#pragma once

#include "symbols/dwarf/functions.h"

/* Where the code of a line begins. */
struct line_start {
	struct source_position position;
	uint64_t address;
	struct debug_function
		*function; /* the body, perhaps inlined, that the line is written in */
};

struct line_start_list {
	VECTOR_FIELDS(struct line_start);
};

/*
 * The starts of the lines whose number and file match the globs, by file, line and address. A file
 * goes by any tail of its path. A line has several starts if the compiler has copied it.
 */
struct error *debug_line_starts(struct debug_info *info, const char *file_pattern,
				const char *line_pattern, struct line_start_list *out) MUST_CHECK;

/* How that matches and orders them. */
bool line_file_matches(const char *pattern, const char *path);
bool line_number_matches(const char *pattern, int line);
int line_starts_compare(const void *left, const void *right);

struct source_frame {
	const struct debug_function *function; /* NULL if only the line is known */
	struct source_position position;
};

struct source_frame_list {
	VECTOR_FIELDS(struct source_frame);
};

/* The inlined copies at an address, inmost first, then the function that holds them. */
struct error *debug_frames_at(struct debug_info *info, uint64_t address,
			      struct source_frame_list *out) MUST_CHECK;
