/*
 * The lexer knows nothing of the grammar but the mode that it is given. Directives and macros come
 * out as tokens, which the parser acts on before its rules see them.
 */
#include "dlang/compile/read/lexer.h"

#include <ctype.h>
#include <limits.h>

#include "base/buffer.h"
#include "base/text.h"
#include "dlang/compile/read/literal.h"
#include "dlang/compile/read/typography.h"

static struct position position_of(const struct lexer *lexer, const char *at)
{
	return (struct position){ lexer->source, at - lexer->source->text };
}

size_t lexer_word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

/* An operand's number ends at the first other character, as in tick-$1s. */
size_t lexer_macro_length(const char *text)
{
	size_t dollars = text[0] == '$';
	size_t length = strspn(text + dollars, "0123456789") ?: lexer_word_length(text + dollars);

	return length ? dollars + length : 0;
}

static bool starts_line(const struct lexer *lexer, const char *at)
{
	while (at > lexer->source->text && (at[-1] == ' ' || at[-1] == '\t'))
		at--;
	return at == lexer->source->text || at[-1] == '\n';
}

/* Moves past the block comment at *at. */
static struct error *skip_comment(const struct lexer *lexer, const char **at)
{
	const char *next = *at + 2;

	for (; next[0] != '*' || next[1] != '/'; next++) {
		if (next[0] == '\0')
			return error_at(position_of(lexer, *at), "D_SYNTAX",
					"this comment is never closed");
		if (next[0] == '/' && next[1] == '*' && next[2] != '/')
			return error_at(position_of(lexer, next), "D_SYNTAX",
					"comments do not nest; is a */ missing before this?");
	}
	*at = next + 2;
	return NULL;
}

static struct error *skip_blanks(const struct lexer *lexer, const char **at)
{
	for (;;) {
		const char *next = *at;

		if (isspace((unsigned char)next[0]) || (next[0] == '\\' && next[1] == '\n'))
			++*at;
		else if (next[0] == '/' && next[1] == '*')
			TRY(skip_comment(lexer, at));
		else if ((next[0] == '/' && next[1] == '/') ||
			 (next[0] == '#' && next[1] == '!' && starts_line(lexer, next)))
			*at += strcspn(next, "\n");
		else
			return NULL;
	}
}

/* No operand can start with a brace, so a slash before one is the end of a predicate. */
static struct error *classify_slash(const struct lexer *lexer, const char *at, struct token *token)
{
	TRY(skip_blanks(lexer, &at));
	while (*at == '#') {
		at += strcspn(at, "\n");
		TRY(skip_blanks(lexer, &at));
	}
	if (*at == '{' || *at == ';' || *at == '\0')
		token->kind = TOKEN_END_PREDICATE;
	return NULL;
}

static struct error *read_directive(struct lexer *lexer, const char *start, struct token *token)
{
	AUTO_BUFFER struct buffer text = { 0 };
	const char *at = start + 1;
	bool is_quoted = false;

	while (*at && *at != '\n') {
		if (at[0] == '\\' && at[1] == '\n') {
			at += 2;
		} else if (!is_quoted && text_starts_with(at, "/*")) {
			TRY(skip_comment(lexer, &at));
			buffer_append_char(&text, ' ');
		} else if (!is_quoted && text_starts_with(at, "//") &&
			   isspace((unsigned char)at[-1])) {
			at += strcspn(at, "\n");
		} else {
			is_quoted ^= *at == '"';
			buffer_append_char(&text, *at++);
		}
	}
	token->kind = TOKEN_DIRECTIVE;
	token->length = at - start;
	token->text = arena_strdup(lexer->arena, buffer_text(&text));
	return NULL;
}

/* A field in double quotes may hold anything but a newline. */
static size_t plain_description_length(const char *text)
{
	const char *at = text;

	for (;;) {
		size_t quoted = *at == '"' ? strcspn(at + 1, "\"\n") + 1 : 0;

		if (quoted && at[quoted] == '"')
			at += quoted + 1;
		else if (*at == '\\' && at[1] != '\n')
			at += at[1] ? 2 : 1;
		else if (isalnum((unsigned char)*at) || (*at && strchr("_-$:.?*[]!`+<>()~%", *at)))
			at++;
		else
			return at - text;
	}
}

/* The length of the ":entry" or ":return" that ends a description here, or 0. */
static size_t boundary_length(const char *at)
{
	static const char *const names[] = { ":entry", ":return" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		size_t length = strlen(names[i]);

		if (text_starts_with(at, names[i]) &&
		    (!at[length] || strchr(" \t\n,/{", at[length])))
			return length;
	}
	return 0;
}

/* Whether it ends in a probe's name: entry, return, or after three fields an offset or a glob. */
static bool is_whole_description(const char *text, size_t length)
{
	const char *last = NULL;
	size_t colons = 0;
	bool is_quoted = false;

	for (const char *at = text; at < text + length; at++) {
		is_quoted ^= *at == '"';
		if (*at == ':' && !is_quoted) {
			last = at;
			colons++;
		}
	}
	return last && (boundary_length(last) > 0 ||
			(colons == 3 && !memchr(last, '.', (size_t)(text + length - last))));
}

/*
 * A function's name can be pasted from a listing with its blanks, commas and slashes, as in
 * pid$target::geo::grow(long, long):entry. Such a description runs on to its ":entry" or ":return".
 */
static size_t description_length(const char *text)
{
	size_t length = plain_description_length(text);
	const char *stem = text + strspn(text, "abcdefghijklmnopqrstuvwxyz");
	bool names_function =
		(text_starts_with(text, "pid") || text_starts_with(text, "libcall")) && *stem &&
		strchr("$*0123456789", *stem) && memchr(text, ':', length);

	if (!names_function || is_whole_description(text, length))
		return length;
	for (const char *at = text + length; *at && *at != '\n' && !text_starts_with(at, "pid$");
	     at++)
		if (at[-1] != ':' && boundary_length(at) > 0)
			return (size_t)(at - text) + boundary_length(at);
	return length;
}

/* A backquote joins a name to its module's: libc.so.6`environ, a.out`geo::count. */
static size_t scoped_word_length(const char *text)
{
	size_t length = lexer_word_length(text);
	size_t module = length;

	while (module > 0 && module < NAME_MAX && text[module] &&
	       (isalnum((unsigned char)text[module]) || strchr("_.", text[module])))
		module++;
	if (text[module] != '`')
		return length;

	length = module;
	for (size_t joint; (joint = text[length] == '`'               ? 1
				    : strncmp(text + length, "::", 2) ? 0
								      : 2);)
		length += joint + lexer_word_length(text + length + joint);
	return length;
}

/* The token's text is what follows a sigil of `skipped` bytes. */
static void take_text(struct lexer *lexer, enum token_kind kind, size_t skipped, size_t length,
		      struct token *token)
{
	token->kind = kind;
	token->length = skipped + length;
	token->text = arena_strndup(lexer->arena,
				    lexer->source->text + token->position.offset + skipped, length);
}

static struct error *read_code(struct lexer *lexer, const char *at, struct token *token)
{
	if (isdigit((unsigned char)at[0]) || (at[0] == '.' && isdigit((unsigned char)at[1])))
		return literal_read_number(at, token);
	if (*at == '"' || *at == '\'')
		return literal_read_quoted(lexer->arena, at, token);

	if (*at == '@') {
		take_text(lexer, TOKEN_AGGREGATION, 1, lexer_word_length(at + 1), token);
	} else if (*at == '$' && lexer_macro_length(at + 1) > 0) {
		take_text(lexer, TOKEN_MACRO, 1, lexer_macro_length(at + 1), token);
	} else if (scoped_word_length(at) > 0) {
		take_text(lexer, TOKEN_IDENTIFIER, 0, scoped_word_length(at), token);
		token->kind = token_kind_of_word(token->text);
	} else if (!token_match_sign(at, token)) {
		return typography_error(token->position);
	}
	return token->kind == TOKEN_SLASH ? classify_slash(lexer, at + 1, token) : NULL;
}

/* Right after the last token, so that an error about the end shows the line where it came. */
static void read_end(const struct lexer *lexer, struct token *token)
{
	*token = (struct token){ .kind = TOKEN_END, .position = { lexer->source, lexer->offset } };
}

struct error *lexer_next(struct lexer *lexer, enum lexer_mode mode, struct token *out)
{
	const char *at = lexer->source->text + lexer->offset;

	TRY(skip_blanks(lexer, &at));
	*out = (struct token){ .position = position_of(lexer, at) };

	if (out->position.offset == lexer->source->length)
		read_end(lexer, out);
	else if (*at == '#' && starts_line(lexer, at))
		TRY(read_directive(lexer, at, out));
	else if (mode == LEXER_DESCRIPTION && description_length(at) > 0)
		take_text(lexer, TOKEN_DESCRIPTION, 0, description_length(at), out);
	else
		TRY(read_code(lexer, at, out));

	lexer->offset = out->position.offset + out->length;
	return NULL;
}

struct token lexer_look_further(struct lexer *lexer)
{
	struct token token;
	AUTO_ERROR struct error *error = lexer_next(lexer, LEXER_CODE, &token);

	return error ? (struct token){ .kind = TOKEN_INVALID } : token;
}
