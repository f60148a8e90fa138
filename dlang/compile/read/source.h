/* dlang/compile/read/source.h: the text of a script, and errors that point into it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "dlang/compile/program.h"

struct suggestions;

/* From `offset` on, the text is that of `file`, starting at `line`. */
struct line_mark {
	uint32_t offset, line;
	const char *file;
	const struct line_mark *previous;
};

struct source {
	const struct options *options;
	const char *path; /* NULL for text from the command line */
	const char *text; /* ends in a NUL, and may hold others */
	uint32_t length;
	bool is_preprocessed;
	const struct line_mark *last_mark;
};

struct position {
	const struct source *source;
	uint32_t offset;
};

/* Both drop a byte order mark and end lines with LF. The result lives in the arena. */
struct source *source_from_text(struct arena *arena, const struct options *options,
				const char *text);
struct error *source_from_file(struct arena *arena, const struct options *options, const char *path,
			       struct source **out) MUST_CHECK;

/* Marks come in the order of their offsets. A NULL file is the same as before. */
void source_mark_line(struct source *source, struct arena *arena, struct line_mark mark);

/* Whether the text marked last came from an #include. */
bool source_is_in_header(const struct source *source);

/* Appends "FILE:LINE", or for text from the command line "line L, column C". */
void position_append(struct buffer *out, struct position position);

/* An error with script, line, column, source line and caret. `tag` is DTrace's name for it. */
struct error *error_at(struct position position, const char *tag, const char *format,
		       ...) MUST_CHECK PRINTF_LIKE(3, 4);

/* Takes over such an error, and adds the line with `length` bytes at the position replaced. */
struct error *error_with_fix(struct error *error, struct position position, size_t length,
			     const char *replacement) MUST_CHECK;

/* Like error_at(), as "WHAT NAME; did you mean ...?". */
struct error *error_at_misspelling(struct position position, const char *tag, const char *what,
				   const struct suggestions *suggestions) MUST_CHECK;

struct error *error_too_deep(struct position position) MUST_CHECK;
struct error *error_too_large(struct position position) MUST_CHECK;
