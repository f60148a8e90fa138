/* The top level of a script, where a word can begin either a declaration or a description. */
#include "dlang/compile/parse/parser.h"
#include "dlang/options.h"

#define AUTO_PARSER __attribute__((cleanup(parser_deinit)))

/* A probe's name is never followed by another word. */
static bool is_followed_by_declarator(const char *text)
{
	const char *next = text + strspn(text, " \t\n*");

	return next > text && strspn(text, "*") < (size_t)(next - text) && lexer_word_length(next);
}

/* The first word of a description token if that really begins a declaration, else TOKEN_END. */
static enum token_kind opening_word(struct parser *parser, const struct token *description)
{
	size_t length = lexer_word_length(description->text);
	const char *rest = description->text + length;
	struct token word = { .text = arena_strndup(parser->arena, description->text, length) };
	bool prefers_probes =
		parser->script->kind != SCRIPT_FILE || parser->program->setting.options->pspec;

	word.kind = token_kind_of_word(word.text);
	if (strpbrk(rest, ":-.?!$"))
		return TOKEN_END;
	if (word.kind == TOKEN_PROVIDER || word.kind == TOKEN_TRANSLATOR ||
	    word.kind == TOKEN_STATIC_ASSERT || word.kind == TOKEN_ASM)
		return word.kind;
	if (word.kind == TOKEN_IDENTIFIER && prefers_probes &&
	    !is_followed_by_declarator(parser->source->text + description->position.offset +
				       length))
		return TOKEN_END;
	return token_starts_specifiers(parser, &word) ? word.kind : TOKEN_END;
}

/* item: clause | declaration | translator | provider | ";" */
static struct error *parse_item(struct parser *parser)
{
	const struct token *token = parser_peek_in_mode(parser, LEXER_DESCRIPTION);

	if (parser_accept(parser, TOKEN_SEMICOLON))
		return NULL;

	enum token_kind opener =
		token->kind == TOKEN_DESCRIPTION ? opening_word(parser, token) : TOKEN_END;

	if (opener == TOKEN_END)
		return parse_clause(parser);
	parser_unread(parser);
	if (opener == TOKEN_PROVIDER)
		return parse_provider(parser);
	return opener == TOKEN_TRANSLATOR ? parse_translator(parser) : parse_declaration(parser);
}

static bool is_at_end(struct parser *parser)
{
	return parser_peek_in_mode(parser, LEXER_DESCRIPTION)->kind == TOKEN_END;
}

/* script: item+ */
struct error *parse_script(struct program *program, struct script *script, struct scope *scope,
			   struct source *source)
{
	AUTO_PARSER struct parser parser;

	parser_init(&parser, program, script, scope, source);
	if (is_at_end(&parser) && !script->is_library && !program->setting.options->empty)
		return error_at(parser.token.position, "D_EMPTY", "the program is empty");
	while (!is_at_end(&parser))
		TRY(parse_item(&parser));
	return directive_check_subjects(&parser);
}

const struct type *parse_spelt_type(struct program *program, struct scope *scope, const char *text)
{
	struct map *cache = &scope->spelt_types;
	const struct type *type = map_get_name(cache, text);

	if (type)
		return type;

	struct source *source = source_from_text(&program->arena, program->setting.options, text);
	AUTO_PARSER struct parser parser;

	parser_init(&parser, program, program->scripts.items[0], scope, source);

	AUTO_ERROR struct error *error = parse_type_name(&parser, &type);

	if (error || !parser_sees(&parser, TOKEN_END))
		return NULL;
	map_put_name(cache, source->text, (void *)type);
	return type;
}
