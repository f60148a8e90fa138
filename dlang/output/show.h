/* dlang/output/show.h: values as text, for all the formats that need it. */
#pragma once

#include "dlang/output/output.h"

/*
 * Text that may be a target's. For a terminal, control bytes that are not the script's are escaped.
 */
void show_text(const struct output *output, const char *bytes, size_t size);

/* Whether the text is the same as one of the script's string literals. */
bool show_is_literal(const struct output *output, const char *bytes, size_t size);

/* Pads what was added since `start` to a width: on its right if the width is negative. */
void show_padding(const struct output *output, size_t start, int width);

void show_padded_text(const struct output *output, const char *text, int width);

/* With C's escapes, as %S has it. */
void show_escaped(struct buffer *out, const char *bytes, size_t size);

/* module`symbol+0x1c, or as much of that as is known and the kind of field asks for. */
void show_symbol_id(const struct output *output, uint64_t symbol_id, enum field_kind kind);

/*
 * Under ulines a frame has a level for each function inlined there, innermost first, then its own.
 */
size_t show_frame_levels(const struct output *output, const struct value *stack, size_t index);
void show_frame(const struct output *output, const struct value *stack, size_t index, size_t level,
		enum field_kind kind);

/* A newline, then a line for each frame, indented and then right-justified to `width`. */
void show_stack(const struct output *output, const struct value *stack, size_t indent, int width);

/* Sixteen bytes to a line, in hexadecimal and as characters. */
void show_dump(const struct output *output, const void *bytes, size_t size);

/* Any value, with no padding. */
void show_value(const struct output *output, const struct value *value);

/* Writes each newline from `start` on as \012, since a name from a target may hold one. */
void show_on_one_line(struct buffer *out, size_t start);
