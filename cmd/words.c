#include "cmd/words.h"

#include <string.h>

#include "base/buffer.h"
#include "base/error.h"

static const char blanks[] = " \t\r\n";

/*
 * Between double quotes a backslash escapes only what is special there. Between single quotes it
 * escapes nothing.
 */
static bool is_escape(const char *at, char quote)
{
	return at[0] == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`\n", at[1])));
}

static struct error *read_word(const char **cursor, struct buffer *word)
{
	const char *at = *cursor;
	char quote = '\0';

	for (; *at && (quote || !strchr(blanks, *at)); at++) {
		if (is_escape(at, quote)) {
			if (*++at != '\n')
				buffer_append_char(word, *at);
		} else if (*at == quote) {
			quote = '\0';
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else {
			buffer_append_char(word, *at);
		}
	}
	*cursor = at;
	return quote ? error_create("the quote %c is never closed", quote) : NULL;
}

static const char *skip_blanks(const char *at)
{
	while (*at && (strchr(blanks, *at) || (at[0] == '\\' && at[1] == '\n')))
		at++;
	return at;
}

struct error *words_split(struct words *words, const char *text, struct arena *arena)
{
	for (const char *at = skip_blanks(text); *at; at = skip_blanks(at)) {
		AUTO_BUFFER struct buffer word = { 0 };

		TRY(read_word(&at, &word));
		vector_push(words, arena_strdup(arena, buffer_text(&word)));
	}
	return NULL;
}

void words_append_quoted(struct buffer *out, const char *word, char quote)
{
	if (*word && !strpbrk(word, " \t\n'\"\\$`|&;<>(){}[]*?!#~")) {
		buffer_append_text(out, word);
		return;
	}
	buffer_append_char(out, quote);
	for (; *word; word++) {
		if (*word == quote || (quote == '"' && *word == '\\'))
			buffer_printf(out, "%c\\%c%c", quote, *word, quote);
		else
			buffer_append_char(out, *word);
	}
	buffer_append_char(out, quote);
}
