/* Probe descriptions: up to four fields, of which the last is the one that the flag names. */
#include "base/text.h"
#include "dlang/compile/parse/parser.h"

enum { FUNCTION_FIELD = 2, FIELD_COUNT = 4 };

static size_t most_fields(enum script_kind kind)
{
	switch (kind) {
	case SCRIPT_BY_PROVIDER:
		return 1;
	case SCRIPT_BY_MODULE:
		return 2;
	case SCRIPT_BY_FUNCTION:
		return 3;
	default:
		return FIELD_COUNT;
	}
}

/* Takes the text up to the first colon that is not quoted, and drops the double quotes. */
static const char *take_field(struct arena *arena, const char **text)
{
	char *field = arena_strdup(arena, *text), *next = field;
	const char *at = *text;

	for (bool is_quoted = false; *at && (is_quoted || *at != ':'); at++) {
		if (*at == '"') {
			is_quoted = !is_quoted;
			continue;
		}
		if (*at == '\\' && at[1])
			*next++ = *at++;
		*next++ = *at;
	}
	*next = '\0';
	*text = at;
	return field;
}

/* As pid123, php$target and php* are. */
static bool is_provider_of_process(const char *field)
{
	return *field && (strchr(field, '$') || strchr("0123456789*", field[strlen(field) - 1]));
}

/* A function's name may hold colons and quotes, so it is all that stands before the last colon. */
static const char *take_function(struct arena *arena, const char **text)
{
	const char *start = *text, *end = strrchr(start, ':');
	size_t length = (size_t)(end - start);
	size_t quotes = length >= 2 && *start == '"' && end[-1] == '"';

	*text = end;
	return arena_strndup(arena, start + quotes, length - 2 * quotes);
}

static bool has_last_field(const char *text)
{
	return strchr(text, ':') && !strchr(strrchr(text, ':'), '"');
}

static struct error *split(struct parser *parser, const struct token *token, const char *text,
			   const char *fields[FIELD_COUNT])
{
	size_t most = most_fields(parser->script->kind), count = 0;
	const char *given[FIELD_COUNT];

	do {
		if (count == most)
			return error_at(
				token->position, "D_PDESC_INVAL",
				"Overspecified probe description: the fields are %s%s",
				(const char *[]){ "provider", "provider:module",
						  "provider:module:function",
						  "provider:module:function:name" }[most - 1],
				text_starts_with(token->text, "pid:$")
					? ", and pid$target is one word"
					: "");
		bool is_function = count == FUNCTION_FIELD && most == FIELD_COUNT &&
				   is_provider_of_process(given[0]) && has_last_field(text);
		given[count++] = (is_function ? take_function : take_field)(parser->arena, &text);
	} while (*text++ == ':');

	for (size_t i = 0; i < count; i++)
		fields[most - count + i] = given[i];
	return NULL;
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

static struct error *parse_id(const struct token *token, const char *text, struct clause *clause)
{
	unsigned long id = is_number(text) ? strtoul(text, NULL, 10) : 0;

	if (id == 0 || id > UINT32_MAX)
		return error_at(token->position, "D_PDESC_INVAL",
				"invalid probe identifier %s; -l lists the IDs", text);
	clause->probe_id = id;
	return NULL;
}

/*
 * Macros are pasted into their fields, so an operand may hold colons, as C++ names do. Only a macro
 * that stands alone can bring a whole description.
 */
struct error *description_parse(struct parser *parser, const struct token *token,
				struct clause *clause)
{
	const char *fields[FIELD_COUNT] = { "", "", "", "" }, *text = token->text;
	bool is_one_macro = text[0] == '$' && is_number(text + strspn(text, "$"));
	bool wants_id = parser->script->kind == SCRIPT_BY_ID && token->position.offset == 0;

	if (is_one_macro)
		TRY(macro_expand_text(parser, token->position, text, false, &text));
	if (is_number(text) || wants_id)
		TRY(parse_id(token, text, clause));
	else
		TRY(split(parser, token, text, fields));

	for (size_t i = 0; i < FIELD_COUNT && !is_one_macro; i++)
		TRY(macro_expand_text(parser, token->position, fields[i], i == FUNCTION_FIELD,
				      &fields[i]));
	clause->description = (struct probe_name){ fields[0], fields[1], fields[2], fields[3] };
	return NULL;
}
