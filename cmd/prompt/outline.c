/*
 * The compiler stops at the first error, and half a program always has one. So the prompt skims the
 * text itself, for braces, strings and comments.
 */
#include "cmd/prompt/outline.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

/* A string ends with its line at the latest. */
static const char *skip_quoted(const char *at, struct text_outline *outline)
{
	char quote = *at++;

	for (; *at && *at != quote && *at != '\n'; at++)
		if (at[0] == '\\' && at[1])
			at++;
	outline->in_string = !*at;
	outline->last = quote;
	return *at ? at + 1 : at;
}

static const char *skip_block_comment(const char *at, struct text_outline *outline)
{
	const char *end = strstr(at + 2, "*/");

	outline->in_comment = !end;
	return end ? end + 2 : at + strlen(at);
}

static void take_character(struct text_outline *outline, char c, size_t offset)
{
	bool is_outside = outline->depth == 0 && !outline->in_predicate;

	if (is_outside && (c == '{' || c == '/')) {
		outline->in_predicate = c == '/';
	} else if (is_outside) {
		if (!outline->last || strchr("};", outline->last))
			outline->descriptions_start = offset;
		outline->descriptions_end = offset + 1;
	}
	if (c == '{') {
		outline->depth++;
		outline->in_predicate = false;
	} else if (c == '}' && outline->depth > 0) {
		outline->depth--;
	}
	outline->last = c;
}

struct text_outline outline_of(const char *text)
{
	struct text_outline outline = { 0 };

	for (const char *at = text; *at;) {
		if (text_starts_with(at, "/*")) {
			at = skip_block_comment(at, &outline);
		} else if (text_starts_with(at, "//") || *at == '#') {
			at += strcspn(at, "\n");
		} else if (*at == '"' || *at == '\'') {
			at = skip_quoted(at, &outline);
		} else {
			if (!isspace((unsigned char)*at))
				take_character(&outline, *at, at - text);
			at++;
		}
	}
	return outline;
}

/* A predicate is followed by a body, and comments and pragmas by the program that they precede. */
bool outline_is_open(const struct text_outline *outline)
{
	return outline->depth > 0 || outline->in_comment || !outline->last ||
	       strchr(",/\\", outline->last);
}
