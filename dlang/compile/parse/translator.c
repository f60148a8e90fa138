/* Translators: an expression for each member of a struct, in terms of an input of another type. */
#include "dlang/compile/parse/parser.h"

static struct error *check_types(struct parser *parser, struct position position,
				 const struct translator *translator)
{
	const struct type *output = translator->output;

	if (!type_is_record(output) || !type_is_complete(output))
		return error_at(
			position, "D_XLATE_SOU",
			"a translator gives a struct or union that has been defined, not %s",
			type_name(parser->arena, output));
	for (const struct translator *other = parser->program->last_translator; other;
	     other = other->previous)
		if (other->scope == parser->scope && type_equal(other->output, output) &&
		    type_equal(other->input.type, translator->input.type))
			return error_at(position, "D_XLATE_REDECL",
					"there is already a translator from %s to %s",
					type_name(parser->arena, translator->input.type),
					type_name(parser->arena, output));
	return NULL;
}

/* translated-member: word "=" assignment ";" */
static struct error *parse_translated_member(struct parser *parser, struct syntax **out)
{
	struct token name;

	TRY(parser_expect_word(parser, "the name of a member", &name));
	*out = syntax_create(parser, SYNTAX_ASSIGN, &name);
	TRY(parser_expect(parser, TOKEN_ASSIGN));
	TRY(parse_assignment(parser, &(*out)->right));
	return parser_expect(parser, TOKEN_SEMICOLON);
}

static struct error *add_member(struct parser *parser, struct translator *translator,
				const struct syntax *assignment)
{
	struct translator_member *member = ARENA_NEW(parser->arena, struct translator_member);

	TRY(check_find_member(parser->arena, translator->output, assignment, "D_XLATE_MEMB",
			      &member->member));
	member->body = assignment->right;
	member->next = translator->members;
	translator->members = member;
	return check_translator_member(parser_environment(parser), translator, member);
}

/* translator: "translator" type-name "<" parameter ">" "{" translated-member* "}" ";" */
struct error *parse_translator(struct parser *parser)
{
	struct translator *translator = ARENA_NEW(parser->arena, struct translator);
	struct position position = parser_take(parser).position;
	struct syntax *members = NULL;
	struct declarator input;

	TRY(parse_type_name(parser, &translator->output));
	TRY(parser_expect(parser, TOKEN_LESS));
	TRY(parse_parameter(parser, &input));
	if (!input.name)
		return parser_unexpected(parser, "a name for the translator's input");
	TRY(parser_expect(parser, TOKEN_GREATER));
	TRY(parser_expect(parser, TOKEN_OPEN_BRACE));
	for (struct syntax **next = &members; !parser_accept(parser, TOKEN_CLOSE_BRACE);
	     next = &(*next)->next)
		TRY(parse_translated_member(parser, next));
	TRY(parser_expect(parser, TOKEN_SEMICOLON));

	translator->input = (struct parameter){ input.name, input.type };
	translator->scope = parser->scope;
	TRY(check_types(parser, position, translator));
	for (; members; members = members->next)
		TRY(add_member(parser, translator, members));
	translator->previous = parser->program->last_translator;
	parser->program->last_translator = translator;
	return NULL;
}
