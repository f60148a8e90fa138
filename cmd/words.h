/* cmd/words.h: splits a command as a shell does, with quotes and backslashes but no expansion. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct buffer;
struct error;

struct words {
	VECTOR_FIELDS(char *);
};

/* Appends the words of the text, which the arena holds. Fails if a quote is left open. */
struct error *words_split(struct words *words, const char *text, struct arena *arena) MUST_CHECK;

/* Appends a word so that it is read back as one: in these quotes, if it needs any. */
void words_append_quoted(struct buffer *out, const char *word, char quote);
