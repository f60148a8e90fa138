/*
 * Names of the traced program's types. A script is parsed before the program's libraries are
 * loaded, so a name cannot be looked up yet. But where nothing else than a type could stand, as in
 * `(Tcl_Obj *)`, the name is taken for one, and the checker finds out later what it means.
 */
#include "base/text.h"
#include "dlang/compile/parse/parser.h"

/* After a ")", these can only begin the operand of a cast. `-`, `*` and `&` could be binary. */
static bool begins_only_operand(enum token_kind kind)
{
	static const enum token_kind kinds[] = {
		TOKEN_IDENTIFIER, TOKEN_INTEGER, TOKEN_MACRO, TOKEN_OPEN_PARENTHESIS, TOKEN_SELF,
		TOKEN_THIS,       TOKEN_NOT,     TOKEN_TILDE, TOKEN_SIZEOF,
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (kinds[i] == kind)
			return true;
	return false;
}

static bool only_a_type_fits(struct lexer *lexer, enum foreign_place place)
{
	struct token next = lexer_look_further(lexer);
	bool has_star = false;

	for (; next.kind == TOKEN_STAR || next.kind == TOKEN_QUALIFIER;
	     next = lexer_look_further(lexer))
		has_star |= next.kind == TOKEN_STAR;
	if (place == FOREIGN_IN_OFFSETOF)
		return next.kind == TOKEN_COMMA;
	if (place == FOREIGN_IN_DECLARATION)
		return has_star;
	return next.kind == TOKEN_CLOSE_PARENTHESIS &&
	       (has_star || begins_only_operand(lexer_look_further(lexer).kind));
}

static bool may_be_foreign(const struct parser *parser)
{
	return !parser_in_header(parser) && !parser->script->is_library;
}

void foreign_notice_type(struct parser *parser, enum foreign_place place)
{
	struct token name = *parser_peek(parser);
	struct lexer lexer = parser->lexer;

	while (name.kind == TOKEN_QUALIFIER)
		name = lexer_look_further(&lexer);
	if (name.kind != TOKEN_IDENTIFIER || !may_be_foreign(parser) ||
	    scope_find_typedef(parser->scope, name.text) || scope_find(parser->scope, name.text) ||
	    !only_a_type_fits(&lexer, place))
		return;

	struct type *type = type_create_tagged(parser->arena, TYPE_STRUCT, NULL);
	type->name = name.text;
	type->is_untagged = false;
	type->is_foreign_name = true;
	map_put_name(&parser->scope->typedefs, name.text, type);
	foreign_notice_tag(parser, type, name.text);
}

void foreign_notice_tag(struct parser *parser, const struct type *type, const char *tag)
{
	if (!may_be_foreign(parser) || parser_sees(parser, TOKEN_OPEN_BRACE))
		return;
	type->body->foreign_name = tag;
	vector_push(&parser->program->foreign_types, type);
}

void foreign_notice_name(struct parser *parser, const char *name)
{
	const char *backquote = strchr(name, '`');

	if (backquote && backquote > name && !text_starts_with(name, "a.out`"))
		parser->program->names_library = true;
}
