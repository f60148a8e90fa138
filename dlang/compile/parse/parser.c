/*
 * The stream of tokens. A token is read only when a rule asks to see it, so that the rule can
 * choose the mode. Seeing cannot fail: a lexical error becomes a token that no rule accepts, and
 * is reported in place of the syntax error that follows.
 */
#include "dlang/compile/parse/parser.h"

#include "base/text.h"
#include "dlang/compile/limits.h"

enum { LONGEST_QUOTED_TOKEN = 40 };

void parser_init(struct parser *parser, struct program *program, struct script *script,
		 struct scope *scope, struct source *source)
{
	*parser = (struct parser){
		.program = program,
		.arena = &program->arena,
		.script = script,
		.scope = scope,
		.source = source,
		.lexer = { .arena = &program->arena, .source = source },
	};
}

void parser_deinit(struct parser *parser)
{
	error_free(parser->token_error);
	vector_deinit(&parser->pushed_packs);
	vector_deinit(&parser->pragma_subjects);
}

static struct error *read_token(struct parser *parser, enum lexer_mode mode)
{
	struct token *token = &parser->token;

	TRY(lexer_next(&parser->lexer, mode, token));
	while (token->kind == TOKEN_DIRECTIVE) {
		TRY(directive_run(parser, token));
		TRY(lexer_next(&parser->lexer, mode, token));
	}
	return token->kind == TOKEN_MACRO ? macro_expand_token(parser, token) : NULL;
}

const struct token *parser_peek_in_mode(struct parser *parser, enum lexer_mode mode)
{
	if (!parser->has_token) {
		parser->has_token = true;
		parser->token_error = read_token(parser, mode);
		if (parser->token_error)
			parser->token = (struct token){
				.kind = TOKEN_INVALID,
				.position = { parser->source, parser->lexer.offset },
			};
	}
	return &parser->token;
}

const struct token *parser_peek(struct parser *parser)
{
	return parser_peek_in_mode(parser, LEXER_CODE);
}

bool parser_sees(struct parser *parser, enum token_kind kind)
{
	return parser_peek(parser)->kind == kind;
}

struct token parser_take(struct parser *parser)
{
	parser->has_token = parser_sees(parser, TOKEN_INVALID);
	return parser->token;
}

bool parser_accept(struct parser *parser, enum token_kind kind)
{
	if (!parser_sees(parser, kind))
		return false;
	parser_take(parser);
	return true;
}

struct error *parser_expect(struct parser *parser, enum token_kind kind)
{
	if (parser_accept(parser, kind))
		return NULL;
	return parser_unexpected(parser,
				 arena_printf(parser->arena, "\"%s\"", token_spelling(kind)));
}

struct error *parser_expect_word(struct parser *parser, const char *role, struct token *out)
{
	if (!token_is_word(parser_peek(parser)))
		return parser_unexpected(parser, role);
	*out = parser_take(parser);
	return NULL;
}

void parser_unread(struct parser *parser)
{
	parser->lexer.offset = parser->token.position.offset;
	parser->has_token = false;
}

/* Other languages spell these operators out. */
static const char *sign_for_word(const char *word)
{
	return text_equal(word, "and") ? "&&" : text_equal(word, "or") ? "||" : NULL;
}

struct error *parser_unexpected(struct parser *parser, const char *expected)
{
	const struct token *token = parser_peek(parser);

	if (parser->token_error)
		return error_create("%s", parser->token_error->message);
	if (token->kind == TOKEN_END)
		return error_at(token->position, "D_SYNTAX",
				"syntax error at the end of the program: expected %s", expected);

	const char *text = parser->source->text + token->position.offset;
	const char *sign = token->kind == TOKEN_IDENTIFIER ? sign_for_word(token->text) : NULL;
	struct error *error =
		error_at(token->position, "D_SYNTAX", "syntax error near \"%.*s\": expected %s",
			 (int)LESSER(token->length, LONGEST_QUOTED_TOKEN), text, expected);

	return sign ? error_with_fix(error, token->position, token->length, sign) : error;
}

struct error *parser_skip_balanced(struct parser *parser)
{
	long depth = 0;

	do {
		if (parser_sees(parser, TOKEN_END) || parser_sees(parser, TOKEN_INVALID))
			return parser_unexpected(parser, "the rest of this declaration");

		enum token_kind kind = parser_take(parser).kind;

		depth += kind == TOKEN_OPEN_PARENTHESIS || kind == TOKEN_OPEN_BRACKET ||
			 kind == TOKEN_OPEN_BRACE;
		depth -= kind == TOKEN_CLOSE_PARENTHESIS || kind == TOKEN_CLOSE_BRACKET ||
			 kind == TOKEN_CLOSE_BRACE;
	} while (depth > 0);
	return NULL;
}

bool parser_in_header(const struct parser *parser)
{
	return source_is_in_header(parser->source);
}

struct environment parser_environment(const struct parser *parser)
{
	return (struct environment){ parser->program, parser->script, parser->scope };
}

struct error *parser_descend(struct parser *parser)
{
	return ++parser->depth > NESTING_LIMIT ? error_too_deep(parser->token.position) : NULL;
}

struct error *parser_ascend(struct parser *parser, struct error *result)
{
	parser->depth--;
	return result;
}
