/* Clauses and statements. */
#include <string.h>

#include "dlang/compile/parse/parser.h"

static struct error *parse_statement(struct parser *parser, struct syntax **out);

/* block: "{" statement* "}" */
static struct error *parse_block(struct parser *parser, struct syntax **out)
{
	TRY(parser_expect(parser, TOKEN_OPEN_BRACE));
	while (!parser_accept(parser, TOKEN_CLOSE_BRACE)) {
		if (parser_sees(parser, TOKEN_END))
			return parser_expect(parser, TOKEN_CLOSE_BRACE);
		TRY(parse_statement(parser, out));
		if (*out)
			out = &(*out)->next;
	}
	return NULL;
}

/* branch: block | statement */
static struct error *parse_branch(struct parser *parser, struct syntax **out)
{
	if (parser_sees(parser, TOKEN_OPEN_BRACE))
		return parse_block(parser, out);
	return parse_statement(parser, out);
}

/* if: "if" "(" expression ")" branch ["else" branch] */
static struct error *parse_if(struct parser *parser, struct syntax **out)
{
	struct token keyword = parser_take(parser);
	struct syntax *statement = *out = syntax_create(parser, SYNTAX_IF, &keyword);

	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	TRY(parse_expression(parser, &statement->condition));
	TRY(parser_expect(parser, TOKEN_CLOSE_PARENTHESIS));
	TRY(parse_branch(parser, &statement->left));
	return parser_accept(parser, TOKEN_ELSE) ? parse_branch(parser, &statement->right) : NULL;
}

/* statement: if | [expression] ";", where the last of a block needs no ";" */
static struct error *parse_statement(struct parser *parser, struct syntax **out)
{
	if (parser_accept(parser, TOKEN_SEMICOLON))
		return NULL;
	if (parser_sees(parser, TOKEN_IF))
		return NESTED(parser, parse_if(parser, out));
	TRY(parse_expression(parser, out));
	return parser_sees(parser, TOKEN_CLOSE_BRACE) ? NULL
						      : parser_expect(parser, TOKEN_SEMICOLON);
}

/* Each description gets a clause of its own. */
static struct error *parse_description(struct parser *parser)
{
	struct program *program = parser->program;

	if (parser_peek_in_mode(parser, LEXER_DESCRIPTION)->kind != TOKEN_DESCRIPTION)
		return parser_unexpected(parser, "a probe description or a declaration");

	struct token token = parser_take(parser);
	struct parsed_clause *parsed = ARENA_NEW(parser->arena, struct parsed_clause);

	if (parser->script->is_library)
		return error_at(token.position, "D_SYNTAX",
				"a library holds only declarations, and %s begins a clause",
				token.text);
	*parsed = (struct parsed_clause){
		.clause = { .number = program->clauses.count, .script = parser->script->number },
		.script = parser->script,
		.position = token.position,
	};
	vector_push(&program->clauses, parsed);
	return description_parse(parser, &token, &parsed->clause);
}

/* predicate: "/" expression "/" */
static struct error *parse_predicate(struct parser *parser, struct syntax **out)
{
	if (!parser_accept(parser, TOKEN_SLASH))
		return NULL;
	TRY(parse_expression(parser, out));
	if (parser_sees(parser, TOKEN_COLON))
		return parser_unexpected(
			parser,
			"the end of a predicate, which the \"/\" began; in a description, name a "
			"module without its folder, as in pid$target:a.out:main:entry");
	if (!parser_accept(parser, TOKEN_END_PREDICATE))
		return parser_unexpected(parser,
					 "the \"/\" that ends the predicate, and then \"{\"");
	return NULL;
}

static struct error *explain_missing_block(struct parser *parser)
{
	const struct token *token = parser_peek(parser);
	const char *rest = parser->source->text + token->position.offset;

	if (token->kind == TOKEN_END)
		return parser_unexpected(parser, "\"{\"; an empty body is written { }");
	if (token->kind == TOKEN_OPEN_PARENTHESIS || token->kind == TOKEN_IF)
		return parser_unexpected(
			parser, "\"{\"; a predicate stands between slashes, as in /arg0 == 1/");
	if (memchr(rest, ':', strcspn(rest, " \t\n({")))
		return parser_unexpected(parser, "\"{\", or a comma before the next description");
	return parser_unexpected(parser, "\"{\"; statements stand between braces");
}

/* clause: description ("," description)* [predicate] block; a command line may end before block */
struct error *parse_clause(struct parser *parser)
{
	struct program *program = parser->program;
	struct syntax *predicate = NULL, *statements = NULL;
	size_t first = program->clauses.count;

	do
		TRY(parse_description(parser));
	while (parser_accept(parser, TOKEN_COMMA));
	TRY(parse_predicate(parser, &predicate));
	if (parser_sees(parser, TOKEN_OPEN_BRACE))
		TRY(parse_block(parser, &statements));
	else if (parser->script->kind == SCRIPT_FILE || predicate ||
		 !parser_sees(parser, TOKEN_END))
		return explain_missing_block(parser);

	for (size_t i = first; i < program->clauses.count; i++) {
		program->clauses.items[i]->clause.group = first;
		program->clauses.items[i]->predicate = predicate;
		program->clauses.items[i]->statements = statements;
	}
	return NULL;
}
