/* Macro variables: the operands $1, $2, ... and the IDs $target, $pid, ... */
#include <ctype.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/sink.h"
#include "base/text.h"
#include "dlang/compile/parse/parser.h"
#include "dlang/compile/read/literal.h"
#include "dlang/options.h"

static struct error *find_id(struct parser *parser, struct position position, const char *name,
			     const char **out)
{
	const struct named_constant ids[] = {
		{ "egid", getegid() }, { "euid", geteuid() },
		{ "gid", getgid() },   { "pgid", getpgid(0) },
		{ "pid", getpid() },   { "ppid", getppid() },
		{ "projid", 0 },       { "sid", getsid(0) },
		{ "taskid", 0 },       { "target", parser->program->setting.target },
		{ "uid", getuid() },
	};
	struct suggestions suggestions = { .misspelt = name };

	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		if (text_equal(ids[i].name, name)) {
			*out = arena_printf(parser->arena, "%ld", (long)ids[i].value);
			return NULL;
		}
		suggestions_offer(&suggestions, ids[i].name);
	}
	if (suggestions.count == 0)
		return error_at(position, "D_MACRO_UNDEF",
				"there is no macro variable $%s; a variable of one firing is "
				"written this->%s",
				name, name);
	return error_at_misspelling(position, "D_MACRO_UNDEF", "there is no macro variable $",
				    &suggestions);
}

static struct error *find_operand(struct parser *parser, struct position position, const char *name,
				  const char *fallback, const char **out)
{
	const struct program_setting *setting = &parser->program->setting;
	unsigned long number = strtoul(name, NULL, 10);

	if (number == 0) {
		*out = parser->source->path ? parser->source->path : setting->log->program_name;
	} else if (number <= setting->operand_count) {
		parser->program->operand_is_used[number - 1] = true;
		*out = setting->operands[number - 1];
	} else if (setting->options->defaultargs) {
		*out = fallback;
	} else {
		return error_at(position, "D_MACRO_UNDEF",
				"macro argument $%s is not defined; give it on the command line, "
				"or use -x defaultargs",
				name);
	}
	return NULL;
}

/* `name` follows the first dollar sign. */
static struct error *find_value(struct parser *parser, struct position position, const char *name,
				const char **out)
{
	bool is_quoted = name[0] == '$';

	name += is_quoted;
	if (isdigit((unsigned char)name[0]))
		return find_operand(parser, position, name, is_quoted ? "" : "0", out);
	return find_id(parser, position, name, out);
}

static bool read_as_integer(const char *value, struct token *token)
{
	const char *digits = value + (value[0] == '-' || value[0] == '+');
	struct token number = { .position = token->position };

	if (!isdigit((unsigned char)digits[0]))
		return false;

	AUTO_ERROR struct error *error = literal_read_number(digits, &number);

	if (error || number.kind != TOKEN_INTEGER || digits[number.length])
		return false;
	token->kind = TOKEN_INTEGER;
	token->type = number.type;
	token->value = type_narrow(number.type, value[0] == '-' ? -number.value : number.value);
	return true;
}

static bool read_as_word(const char *value, struct token *token)
{
	if (!value[0] || isdigit((unsigned char)value[0]) || value[lexer_word_length(value)])
		return false;
	token->kind = token_kind_of_word(value);
	token->text = value;
	return true;
}

struct error *macro_expand_token(struct parser *parser, struct token *token)
{
	bool is_quoted = token->text[0] == '$';
	const char *value = "";

	TRY(find_value(parser, token->position, token->text, &value));
	if (!is_quoted && (read_as_integer(value, token) || read_as_word(value, token)))
		return NULL;

	size_t length = strlen(value);

	if (!is_quoted && length >= 2 && value[0] == '"' && value[length - 1] == '"') {
		value++;
		length -= 2;
	}
	token->kind = TOKEN_TEXT;
	token->text = literal_unescape(parser->arena, value, length, NULL);
	return NULL;
}

static bool is_unknown_word(struct parser *parser, struct position position, const char *text)
{
	AUTO_FREE char *word = xstrndup(text, lexer_word_length(text));
	const char *value;
	AUTO_ERROR struct error *error = find_id(parser, position, word, &value);

	return error && *word && !isdigit((unsigned char)*word);
}

struct error *macro_expand_text(struct parser *parser, struct position position, const char *text,
				bool is_symbol, const char **out)
{
	AUTO_BUFFER struct buffer expanded = { 0 };

	while (*text) {
		size_t length = *text == '$' ? lexer_macro_length(text + 1) : 0;
		const char *value = "";

		if (length == 0 || (is_symbol && is_unknown_word(parser, position, text + 1))) {
			length = text[0] == '\\' && text[1] ? 2 : 1;
			buffer_append(&expanded, text, length);
			text += length;
			continue;
		}
		TRY(find_value(parser, position, arena_strndup(parser->arena, text + 1, length),
			       &value));
		buffer_append_text(&expanded, value);
		text += 1 + length;
	}
	*out = arena_strdup(parser->arena, buffer_text(&expanded));
	return NULL;
}
