/* cmd/prompt/completion.h: what the word being typed might become. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct prompt;

struct completion {
	struct arena arena;
	const char *word;
	VECTOR(const char *) candidates; /* each starts with the word; some may be there twice */
	char follower;                   /* what comes after a finished word, or NUL */
	bool is_file_name;               /* left to readline */
};

/* `before` is all that precedes the word. Borrows the word. */
void completion_find(const struct prompt *prompt, const char *before, const char *word,
		     struct completion *out);

/* The characters that end a word at the end of this text. */
const char *completion_word_breaks(const char *text);

void completion_deinit(struct completion *completion);
