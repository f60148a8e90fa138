/* Expressions: C's, with ^^, stringof, offsetof and xlate. */
#include <string.h>

#include "dlang/compile/parse/parser.h"

static struct error *parse_unary(struct parser *parser, struct syntax **out);

struct syntax *syntax_create(struct parser *parser, enum syntax_kind kind,
			     const struct token *token)
{
	struct syntax *syntax = ARENA_NEW(parser->arena, struct syntax);

	*syntax = (struct syntax){
		.kind = kind,
		.sign = token->kind,
		.position = token->position,
		.text = token->text,
		.value = token->value,
		.type = token->type,
	};
	return syntax;
}

/* Takes the token in sight as a node that has *operand on its left, and replaces *operand. */
static struct syntax *take_operator(struct parser *parser, enum syntax_kind kind,
				    struct syntax **operand)
{
	struct token token = parser_take(parser);
	struct syntax *syntax = syntax_create(parser, kind, &token);

	syntax->left = *operand;
	return *operand = syntax;
}

static struct syntax *take_leaf(struct parser *parser, enum syntax_kind kind, struct syntax **out)
{
	*out = NULL;
	return take_operator(parser, kind, out);
}

static void take_integer(struct parser *parser, struct syntax **out)
{
	bool is_hexadecimal = parser_peek(parser)->is_hexadecimal;

	take_leaf(parser, SYNTAX_INTEGER, out);
	(*out)->is_hexadecimal = is_hexadecimal;
}

/* After . or -> any word is a name. */
static struct error *parse_member_name(struct parser *parser, struct syntax *syntax)
{
	struct token name;

	TRY(parser_expect_word(parser, "a name", &name));
	syntax->position = name.position;
	syntax->text = name.text;
	return NULL;
}

/* list: assignment ("," assignment)* */
static struct error *parse_list(struct parser *parser, enum token_kind closer, struct syntax **out)
{
	do {
		TRY(parse_assignment(parser, out));
		out = &(*out)->next;
	} while (parser_accept(parser, TOKEN_COMMA));
	return parser_expect(parser, closer);
}

/* scoped-name: ("self" | "this") "->" word */
static struct error *parse_scoped_name(struct parser *parser, struct syntax **out)
{
	struct syntax *name = take_leaf(parser, SYNTAX_NAME, out);

	name->scope = name->sign == TOKEN_SELF ? SCOPE_THREAD : SCOPE_CLAUSE;
	if (parser_sees(parser, TOKEN_DOT))
		return error_with_fix(parser_expect(parser, TOKEN_ARROW), parser->token.position, 1,
				      "->");
	TRY(parser_expect(parser, TOKEN_ARROW));
	return parse_member_name(parser, name);
}

/* offsetof: "offsetof" "(" type-name "," word ("." word | "[" list "]")* ")" */
static struct error *parse_offsetof(struct parser *parser, struct syntax **out)
{
	struct syntax *offset = take_leaf(parser, SYNTAX_OFFSETOF, out);
	struct syntax **path = &offset->left;

	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	foreign_notice_type(parser, FOREIGN_IN_OFFSETOF);
	TRY(parse_type_name(parser, &offset->type));
	if (!parser_sees(parser, TOKEN_COMMA))
		return parser_expect(parser, TOKEN_COMMA);
	do {
		if (parser_sees(parser, TOKEN_OPEN_BRACKET))
			TRY(parse_list(parser, TOKEN_CLOSE_BRACKET,
				       &take_operator(parser, SYNTAX_INDEX, path)->list));
		else
			TRY(parse_member_name(parser, take_operator(parser, SYNTAX_MEMBER, path)));
	} while (parser_sees(parser, TOKEN_DOT) || parser_sees(parser, TOKEN_OPEN_BRACKET));
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/* xlate: "xlate" "<" type-name ">" "(" expression ")" */
static struct error *parse_xlate(struct parser *parser, struct syntax **out)
{
	struct syntax *xlate = take_leaf(parser, SYNTAX_XLATE, out);

	TRY(parser_expect(parser, TOKEN_LESS));
	TRY(parse_type_name(parser, &xlate->type));
	TRY(parser_expect(parser, TOKEN_GREATER));
	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	TRY(parse_expression(parser, &xlate->left));
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/* "/pid == $target/" arrives as /pid == /, and "printf("%d")" as printf(%d). */
static bool is_damaged_by_shell(const struct token *token)
{
	const char *start = token->position.source->text, *before = start + token->position.offset;

	while (before > start && before[-1] == ' ')
		before--;
	return !token->position.source->path && before > start &&
	       (token->kind == TOKEN_PERCENT
			? before[-1] == '('
			: before - start >= 2 && before[-1] == '=' && strchr("=!", before[-2]));
}

static struct error *explain_missing_operand(struct parser *parser)
{
	const struct token *token = parser_peek(parser);

	if (token->kind == TOKEN_FLOATING)
		return error_at(token->position, "D_SYNTAX",
				"D has no floating-point constants; scale to integers");
	if (token->kind == TOKEN_UNSUPPORTED)
		return error_at(
			token->position, "D_SYNTAX",
			"D has no \"%s\": a clause runs from top to bottom, with if and else",
			token->text);
	if (token_starts_specifiers(parser, token))
		return parser_unexpected(parser, "an expression; declarations go outside clauses");
	if (is_damaged_by_shell(token))
		return parser_unexpected(
			parser, "an expression; a shell removes $target and inner quotes from text "
				"in double quotes, so put the program in single quotes");
	if (token->kind == TOKEN_SLASH)
		return parser_unexpected(parser, "an expression; a predicate stands before the "
						 "\"{\", and inside it there is if");
	return parser_unexpected(parser, "an expression");
}

/* primary: INTEGER | STRING | IDENTIFIER | AGGREGATION | scoped-name | offsetof | xlate */
static struct error *parse_primary(struct parser *parser, struct syntax **out)
{
	switch (parser_peek(parser)->kind) {
	case TOKEN_INTEGER:
		take_integer(parser, out);
		return NULL;
	case TOKEN_TEXT:
		take_leaf(parser, SYNTAX_STRING, out);
		return NULL;
	case TOKEN_IDENTIFIER:
	case TOKEN_PROBE:
	case TOKEN_PROVIDER:
		foreign_notice_name(parser, take_leaf(parser, SYNTAX_NAME, out)->text);
		return NULL;
	case TOKEN_AGGREGATION:
		take_leaf(parser, SYNTAX_AGGREGATION, out);
		if (!*(*out)->text)
			(*out)->text = "_";
		return NULL;
	case TOKEN_SELF:
	case TOKEN_THIS:
		return parse_scoped_name(parser, out);
	case TOKEN_OFFSETOF:
		return parse_offsetof(parser, out);
	case TOKEN_XLATE:
		return parse_xlate(parser, out);
	default:
		return explain_missing_operand(parser);
	}
}

/* call: IDENTIFIER "(" [list] ")" */
static struct error *parse_call(struct parser *parser, struct syntax *callee)
{
	if (callee->kind != SYNTAX_NAME || callee->scope != SCOPE_GLOBAL)
		return error_at(callee->position, "D_FUNC_IDENT",
				"only the name of a built-in function can be called");
	callee->kind = SYNTAX_CALL;
	if (parser_accept(parser, TOKEN_CLOSE_PARENTHESIS))
		return NULL;
	return parse_list(parser, TOKEN_CLOSE_PARENTHESIS, &callee->list);
}

/* suffixes: (call | "[" list "]" | "." word | "->" word | "++" | "--")* */
static struct error *parse_suffixes(struct parser *parser, struct syntax **operand)
{
	for (;;) {
		if (parser_accept(parser, TOKEN_OPEN_PARENTHESIS))
			TRY(parse_call(parser, *operand));
		else if (parser_sees(parser, TOKEN_OPEN_BRACKET))
			TRY(parse_list(parser, TOKEN_CLOSE_BRACKET,
				       &take_operator(parser, SYNTAX_INDEX, operand)->list));
		else if (parser_sees(parser, TOKEN_DOT) || parser_sees(parser, TOKEN_ARROW))
			TRY(parse_member_name(parser,
					      take_operator(parser, SYNTAX_MEMBER, operand)));
		else if (parser_sees(parser, TOKEN_INCREMENT) ||
			 parser_sees(parser, TOKEN_DECREMENT))
			take_operator(parser, SYNTAX_STEP, operand)->is_postfix = true;
		else
			return NULL;
	}
}

/* Types and variables do not share a name space, so in (u8 + 1) u8 is a variable. */
static bool sees_variable(struct parser *parser)
{
	if (!parser_sees(parser, TOKEN_IDENTIFIER) ||
	    !scope_find_typedef(parser->scope, parser->token.text))
		return false;

	struct lexer lexer = parser->lexer;
	enum token_kind next = lexer_look_further(&lexer).kind;

	if (next == TOKEN_STAR || next == TOKEN_CLOSE_PARENTHESIS || next == TOKEN_OPEN_BRACKET)
		return program_find_variable(parser->program, parser->script, SCOPE_GLOBAL,
					     parser->token.text);
	return next != TOKEN_OPEN_PARENTHESIS && next < TOKEN_IDENTIFIER && next != TOKEN_DIRECTIVE;
}

/* self and this begin declarations too, but never a type name. */
static bool sees_type_name(struct parser *parser)
{
	foreign_notice_type(parser, FOREIGN_IN_PARENTHESES);
	return !parser_sees(parser, TOKEN_SELF) && !parser_sees(parser, TOKEN_THIS) &&
	       !sees_variable(parser) && token_starts_specifiers(parser, parser_peek(parser));
}

/* group: "(" expression ")" suffixes, of which the "(" has been taken */
static struct error *parse_group(struct parser *parser, struct syntax **out)
{
	TRY(parse_expression(parser, out));
	TRY(parser_expect(parser, TOKEN_CLOSE_PARENTHESIS));
	return parse_suffixes(parser, out);
}

/* cast: "(" type-name ")" unary | group */
static struct error *parse_cast(struct parser *parser, struct syntax **out)
{
	struct token opener = parser_take(parser);

	if (!sees_type_name(parser))
		return parse_group(parser, out);

	struct syntax *cast = *out = syntax_create(parser, SYNTAX_CAST, &opener);

	TRY(parse_type_name(parser, &cast->type));
	TRY(parser_expect(parser, TOKEN_CLOSE_PARENTHESIS));
	return NESTED(parser, parse_unary(parser, &cast->left));
}

/* measure: ("sizeof" | "_Alignof") ("(" type-name ")" | unary) */
static struct error *parse_measure(struct parser *parser, struct syntax **out)
{
	struct syntax *measure = take_leaf(parser, SYNTAX_MEASURE, out);

	if (!parser_accept(parser, TOKEN_OPEN_PARENTHESIS))
		return NESTED(parser, parse_unary(parser, &measure->left));
	if (!sees_type_name(parser))
		return parse_group(parser, &measure->left);
	TRY(parse_type_name(parser, &measure->type));
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/*
 * unary: ("+" | "-" | "!" | "~" | "*" | "&" | "stringof" | "++" | "--") unary
 *	| cast | measure | primary suffixes
 */
static struct error *parse_unary(struct parser *parser, struct syntax **out)
{
	switch (parser_peek(parser)->kind) {
	case TOKEN_PLUS:
	case TOKEN_MINUS:
	case TOKEN_NOT:
	case TOKEN_TILDE:
	case TOKEN_STAR:
	case TOKEN_AMPERSAND:
	case TOKEN_STRINGOF:
		return NESTED(parser,
			      parse_unary(parser, &take_leaf(parser, SYNTAX_UNARY, out)->left));
	case TOKEN_INCREMENT:
	case TOKEN_DECREMENT:
		return NESTED(parser,
			      parse_unary(parser, &take_leaf(parser, SYNTAX_STEP, out)->left));
	case TOKEN_OPEN_PARENTHESIS:
		return parse_cast(parser, out);
	case TOKEN_SIZEOF:
	case TOKEN_ALIGNOF:
		return parse_measure(parser, out);
	default:
		TRY(parse_primary(parser, out));
		return parse_suffixes(parser, out);
	}
}

/* 0 for a token that is no binary operator. */
static unsigned precedence(enum token_kind kind)
{
	static const unsigned char levels[] = {
		[TOKEN_LOGICAL_OR] = 1, [TOKEN_LOGICAL_XOR] = 2, [TOKEN_LOGICAL_AND] = 3,
		[TOKEN_BAR] = 4,        [TOKEN_CARET] = 5,       [TOKEN_AMPERSAND] = 6,
		[TOKEN_EQUAL] = 7,      [TOKEN_NOT_EQUAL] = 7,   [TOKEN_LESS] = 8,
		[TOKEN_LESS_EQUAL] = 8, [TOKEN_GREATER] = 8,     [TOKEN_GREATER_EQUAL] = 8,
		[TOKEN_SHIFT_LEFT] = 9, [TOKEN_SHIFT_RIGHT] = 9, [TOKEN_PLUS] = 10,
		[TOKEN_MINUS] = 10,     [TOKEN_STAR] = 11,       [TOKEN_SLASH] = 11,
		[TOKEN_PERCENT] = 11,
	};

	return kind < COUNT_OF(levels) ? levels[kind] : 0;
}

/* binary: unary (OPERATOR unary)*, taking only operators that bind more tightly than `floor` */
static struct error *parse_binary(struct parser *parser, unsigned floor, struct syntax **out)
{
	TRY(parse_unary(parser, out));
	while (precedence(parser_peek(parser)->kind) > floor) {
		struct syntax *binary = take_operator(parser, SYNTAX_BINARY, out);

		TRY(NESTED(parser, parse_binary(parser, precedence(binary->sign), &binary->right)));
	}
	return NULL;
}

/* conditional: binary ["?" expression ":" conditional] */
static struct error *parse_conditional(struct parser *parser, struct syntax **out)
{
	TRY(parse_binary(parser, 0, out));
	if (!parser_sees(parser, TOKEN_QUESTION))
		return NULL;

	struct syntax *conditional = take_operator(parser, SYNTAX_CONDITIONAL, out);

	conditional->condition = conditional->left;
	TRY(parse_expression(parser, &conditional->left));
	TRY(parser_expect(parser, TOKEN_COLON));
	return NESTED(parser, parse_conditional(parser, &conditional->right));
}

/* assignment: conditional [("=" | "+=" | ...) assignment] */
struct error *parse_assignment(struct parser *parser, struct syntax **out)
{
	TRY(NESTED(parser, parse_conditional(parser, out)));
	if (parser_sees(parser, TOKEN_ASSIGN))
		take_operator(parser, SYNTAX_ASSIGN, out);
	else if (parser_sees(parser, TOKEN_COMPOUND_ASSIGN))
		take_operator(parser, SYNTAX_UPDATE, out)->sign = parser->token.value;
	else
		return NULL;
	return NESTED(parser, parse_assignment(parser, &(*out)->right));
}

/* expression: assignment ("," assignment)* */
struct error *parse_expression(struct parser *parser, struct syntax **out)
{
	TRY(parse_assignment(parser, out));
	while (parser_sees(parser, TOKEN_COMMA))
		TRY(parse_assignment(parser, &take_operator(parser, SYNTAX_BINARY, out)->right));
	return NULL;
}

/* constant: conditional */
struct error *parse_constant(struct parser *parser, struct constant *out)
{
	struct syntax *syntax = NULL;

	*out = (struct constant){ .position = parser_peek(parser)->position };
	TRY(NESTED(parser, parse_conditional(parser, &syntax)));
	return check_constant(parser_environment(parser), syntax, &out->type, &out->value);
}
