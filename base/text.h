/* base/text.h: comparing, matching and escaping text. */
#pragma once

#include <string.h>

#include "base/common.h"

struct buffer;

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* In a list with one blank between its words. */
bool text_has_word(const char *words, const char *word);

/* What follows the last slash. */
const char *path_basename(const char *path);

/* Globs are `* ? [a-z] [!a]` with `\` for quoting. An empty pattern matches everything. */
bool glob_matches(const char *pattern, const char *text);

/* Whether the pattern matches one text only. */
bool glob_is_literal(const char *pattern);

/* The length of the well-formed UTF-8 character at `bytes`, or 0. */
size_t utf8_decode(const char *bytes, size_t size, uint32_t *code_point);

/*
 * Whether a character could command a terminal, reorder the text around it or go unseen. Tab and
 * newline cannot. `previous` is the character that was shown just before it, or 0.
 */
bool unicode_is_hidden(uint32_t c, uint32_t previous);

/* Appends the bytes with `\ooo` for each that is bad UTF-8 or part of a hidden character. */
void text_append_escaped(struct buffer *out, const char *bytes, size_t size);

/* Finds, among the names offered to it, the few that a misspelt one most likely meant. */
struct suggestions {
	const char *misspelt;
	size_t count;
	struct suggestion {
		const char *name; /* borrowed */
		size_t distance;
	} best[3];
};

void suggestions_offer(struct suggestions *suggestions, const char *name);

/* Appends "; did you mean a, b or c?" if any name came near. */
void suggestions_append(const struct suggestions *suggestions, struct buffer *out);
